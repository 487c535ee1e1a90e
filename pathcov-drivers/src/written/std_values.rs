//! Writes times and addresses as a person does, and reads those back as their generators' constructors.

use std::net::Ipv6Addr;

use itertools::Itertools;
use pathcov_flow::tokens::last_name;
use pathcov_fuzzer::input::{self, Value};
use syn::{BinOp, Expr};

use super::literal;
use crate::examples::matcher::literals;
use crate::tokens::source;

/// Any platform has times so many seconds from the epoch, and reads so many as a number.
const MOST_SECONDS: i128 = 1 << 39;
const SECOND: i128 = 1_000_000_000;

/// The value that a `constructor` of std makes of `fields`, if it has a plainer spelling. A sum is in parentheses.
pub fn spelt(constructor: &str, fields: &[Value]) -> Option<String> {
    let numbers = |fields: &[Value]| fields.iter().map(input::int).collect::<Option<Vec<_>>>();
    let nanoseconds = |fields: &[Value]| match numbers(fields)?[..] {
        [seconds @ ..MOST_SECONDS, rest] => Some(seconds * SECOND + rest),
        _ => None,
    };
    let parsed =
        |address: Ipv6Addr| format!("\"{address}\".parse::<std::net::Ipv6Addr>().unwrap()");
    Some(
        match constructor.strip_prefix("std::")?.split_once('(')?.0 {
            "time::Duration::new" => literal::duration(nanoseconds(fields)? as u128),
            "time::UNIX_EPOCH.checked_add" => match nanoseconds(fields[0].parts())? {
                0 => literal::time(0),
                after => format!("({})", literal::time(after)),
            },
            "net::Ipv4Addr::from" => {
                let octets = (*numbers(fields)?.first()? as u32).to_be_bytes();
                format!("std::net::Ipv4Addr::new({})", octets.iter().join(", "))
            }
            "net::Ipv6Addr::from" => parsed((*numbers(fields)?.first()? as u128).into()),
            "net::Ipv6Addr::new" => {
                let groups: [u16; 8] = numbers(fields)?
                    .iter()
                    .map(|&it| it as u16)
                    .collect_array()?;
                parsed(groups.into())
            }
            _ => return None,
        },
    )
}

/// The constructor's call for `expr`, if that is [`spelt`] and its parts are read already.
pub fn constructed(expr: &Expr) -> Option<Expr> {
    let is_epoch = |it: &Expr| source(it).contains("UNIX_EPOCH");
    let text = match expr {
        Expr::Path(it) if last_name(&it.path) == "UNIX_EPOCH" => {
            after_epoch("time::Duration::new(0, 0)")
        }
        Expr::Binary(it) if matches!(it.op, BinOp::Add(_)) && is_epoch(&it.left) => {
            after_epoch(&source(&it.right))
        }
        Expr::Call(it) => {
            let function = source(&it.func).replace(' ', "");
            let unit = match function.split_once("Duration::from_")?.1 {
                "secs" => SECOND,
                "millis" => 1_000_000,
                "micros" => 1000,
                "nanos" => 1,
                _ => return None,
            };
            let all = literals(it.args.first()?)?.checked_mul(unit)?;
            format!("Duration::new({}, {})", all / SECOND, all % SECOND)
        }
        Expr::MethodCall(it) if it.method == "unwrap" => {
            let Expr::MethodCall(parse) = &*it.receiver else {
                return None;
            };
            let text = syn::parse_str::<syn::LitStr>(&source(&parse.receiver)).ok()?;
            let address: Ipv6Addr = text
                .value()
                .parse()
                .ok()
                .filter(|_| source(&parse.turbofish).contains("Ipv6Addr"))?;
            format!("Ipv6Addr::new({})", address.segments().iter().join(", "))
        }
        _ => return None,
    };
    syn::parse_str(&text).ok()
}

fn after_epoch(duration: &str) -> String {
    format!("std::time::UNIX_EPOCH.checked_add({duration}).unwrap()")
}
