//! Types, their sizes, literals, and the bytes of constant globals.

use super::Index;
use super::lex::{self, Token};
use super::syntax::Type;
use crate::term::mask;

/// A larger constant is treated like any other memory.
const MAX_TABLE_BYTES: u64 = 4096;
/// Named types may be cyclic in a damaged module.
const MAX_TYPE_DEPTH: u32 = 32;

/// The type that `tokens` start with.
pub fn parse_type(tokens: &[Token]) -> Type {
    let structure = |inner: &[Token], packed| Type::Struct {
        fields: lex::items(inner).map(parse_type).collect(),
        packed,
    };
    match tokens {
        [_, Token::Word("addrspace") | Token::Punct(b'*'), ..] => Type::Other,
        [Token::Word("ptr"), ..] => Type::Pointer,
        [Token::Word("float"), ..] => Type::Float(32),
        [Token::Word("double"), ..] => Type::Float(64),
        [Token::Word(word), ..] => match word.strip_prefix('i').map(str::parse) {
            Some(Ok(width @ 1..=128)) => Type::Integer(width),
            _ => Type::Other,
        },
        [Token::Local(name), ..] => Type::Named(name.to_string()),
        [Token::Group(bracket, inner), ..] => match (bracket, &inner[..]) {
            (b'{', inner) => structure(inner, false),
            (b'<', [Token::Group(b'{', inner)]) => structure(inner, true),
            (b'[', [Token::Word(length), Token::Word("x"), element @ ..]) => {
                let array = |length| Type::Array(length, Box::new(parse_type(element)));
                length.parse().map_or(Type::Other, array)
            }
            _ => Type::Other,
        },
        _ => Type::Other,
    }
}

/// The bits of a scalar literal.
pub fn parse_literal(ty: &Type, word: &str) -> Option<u128> {
    let width = ty.width()?;
    match (ty, word) {
        (_, "false" | "null" | "zeroinitializer") => Some(0),
        (_, "true") => Some(1),
        (Type::Float(_), _) => parse_float(width, word),
        _ => {
            let bits = word.parse().or(word.parse().map(i128::cast_unsigned));
            Some(bits.ok()? & mask(width))
        }
    }
}

/// LLVM writes a `float` as the `double` that equals it.
fn parse_float(width: u32, word: &str) -> Option<u128> {
    let value = match word.strip_prefix("0x") {
        Some(hex) => f64::from_bits(u64::from_str_radix(hex, 16).ok()?),
        None if word.contains('.') => word.parse().ok()?,
        None => return None,
    };
    let bits = u128::from(value.to_bits());
    Some(match width {
        64 => bits,
        // A cast need not keep the sign and payload.
        _ if value.is_nan() => (bits >> 63 << 31) | (bits >> 29 & mask(31)),
        _ => (value as f32).to_bits().into(),
    })
}

impl Index<'_> {
    /// The distance in bytes between the elements of an array of `ty`.
    pub(super) fn size_of(&self, ty: &Type) -> Option<u64> {
        Some(self.size_and_alignment(ty, MAX_TYPE_DEPTH)?.0)
    }

    fn size_and_alignment(&self, ty: &Type, depth: u32) -> Option<(u64, u64)> {
        let depth = depth.checked_sub(1)?;
        match ty {
            Type::Array(length, element) => {
                let (size, alignment) = self.size_and_alignment(element, depth)?;
                Some((size.checked_mul(*length)?, alignment))
            }
            Type::Struct { fields, packed } => {
                let (mut end, mut widest) = (0u64, 1);
                for field in fields {
                    let (size, alignment) = self.size_and_alignment(field, depth)?;
                    let alignment = if *packed { 1 } else { alignment };
                    end = end.checked_next_multiple_of(alignment)?.checked_add(size)?;
                    widest = widest.max(alignment);
                }
                Some((end.checked_next_multiple_of(widest)?, widest))
            }
            Type::Named(name) => {
                let definition = lex::nested(self.types.get(name.as_str())?)?;
                self.size_and_alignment(&parse_type(definition.get(3..)?), depth)
            }
            // Wide integers are aligned to their size only where the target says so.
            Type::Integer(width @ (64 | 128))
                if !self.layout.contains(&format!("-i{width}:{width}")) =>
            {
                None
            }
            _ => {
                let size = u64::from(ty.width()?.div_ceil(8));
                size.is_power_of_two().then_some((size, size))
            }
        }
    }

    /// The contents of a small global that can never change. Addresses and padding are `None`.
    pub fn constant_bytes(&self, symbol: &str) -> Option<Vec<Option<u8>>> {
        let tokens = lex::nested(self.symbols.get(symbol)?)?;
        let definition = lex::items(tokens.get(2..)?).next()?;
        let keyword = definition
            .iter()
            .position(|token| *token == Token::Word("constant"))?;
        // With any other linkage, the linker may choose another definition.
        let is_final = definition[..keyword].iter().all(|token| {
            matches!(
                token,
                Token::Word("private" | "internal" | "hidden" | "dso_local")
                    | Token::Word("unnamed_addr" | "local_unnamed_addr")
            )
        });
        is_final.then(|| self.bytes_of(&definition[keyword + 1..]))?
    }

    fn bytes_of(&self, constant: &[Token]) -> Option<Vec<Option<u8>>> {
        let ty = parse_type(constant);
        let size = self.size_of(&ty).filter(|&size| size <= MAX_TABLE_BYTES)? as usize;
        let concatenate = |parts| {
            let parts: Option<Vec<_>> = lex::items(parts).map(|part| self.bytes_of(part)).collect();
            parts.map(|parts| parts.concat())
        };
        let bytes = match &constant[1..] {
            [Token::Word("zeroinitializer")] => vec![Some(0); size],
            [Token::Word("c"), Token::Quoted(text)] => {
                lex::unescape(text).into_iter().map(Some).collect()
            }
            [Token::Group(b'[' | b'{', parts)] => concatenate(parts)?,
            [Token::Group(b'<', inner)] if let [Token::Group(b'{', parts)] = &inner[..] => {
                concatenate(parts)?
            }
            [Token::Word(word)] if let Some(bits) = parse_literal(&ty, word) => {
                bits.to_le_bytes().map(Some)[..size].to_vec()
            }
            _ => vec![None; size],
        };
        // A struct with padding comes out short.
        (bytes.len() == size).then_some(bytes)
    }
}
