//! The `#[pathcov]` attribute. Use it through `pathcov-runtime`.

use proc_macro::TokenStream;

/// Marks a function, or every function of an `impl` or inline `mod`, for `cargo pathcov`.
///
/// The item is returned unchanged. `cargo pathcov` reads the attribute from the source and puts
/// its probes in a mirror of that source, so an ordinary build never has any.
///
/// | Form | Meaning |
/// | --- | --- |
/// | `skip` | leave the function out |
/// | `requires = lo <= hi` | the input domain |
/// | `example(2024, 2, 29)` | an input to start from; may repeat |
/// | `types(T = u8)` | how to instantiate a generic function |
/// | `via = drive` | reach the function by calling `drive` |
/// | `waive = "RELATION", reason = "…"` | vouch for a relation from the report; may repeat |
#[proc_macro_attribute]
pub fn pathcov(_options: TokenStream, item: TokenStream) -> TokenStream {
    item
}
