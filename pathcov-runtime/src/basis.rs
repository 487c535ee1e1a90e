//! Rank modulo a large prime, quick enough to ask of every call.
