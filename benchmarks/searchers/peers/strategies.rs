//! proptest's strategies for the subjects' own types.

use proptest::prelude::*;

use crate::state::Entry;
use crate::structured::{Expr, Parcel, Service};

macro_rules! arbitrary {
    ($($type:ty => $strategy:expr;)*) => {$(
        impl Arbitrary for $type {
            type Parameters = ();
            type Strategy = BoxedStrategy<Self>;

            fn arbitrary_with((): ()) -> Self::Strategy {
                $strategy.boxed()
            }
        }
    )*};
}

arbitrary! {
    Entry => prop_oneof![
        any::<u16>().prop_map(Entry::Deposit),
        any::<u16>().prop_map(Entry::Withdraw),
        Just(Entry::Freeze),
        Just(Entry::Thaw),
    ];
    Service => prop_oneof![
        Just(Service::Standard),
        any::<u8>().prop_map(|deadline_hours| Service::Express { deadline_hours }),
        any::<u32>().prop_map(Service::Freight),
    ];
    Parcel => any::<(u32, (u16, u16, u16), Service, Option<u64>)>()
        .prop_map(|(grams, size, service, declared_value)| Parcel { grams, size, service, declared_value });
    Expr => prop_oneof![any::<i64>().prop_map(Expr::Num), any::<u8>().prop_map(Expr::Var)]
        .prop_recursive(4, 32, 2, |inner| {
            let boxed = || inner.clone().prop_map(Box::new);
            prop_oneof![
                boxed().prop_map(Expr::Neg),
                (boxed(), boxed()).prop_map(|(a, b)| Expr::Add(a, b)),
                (boxed(), boxed()).prop_map(|(a, b)| Expr::Mul(a, b)),
            ]
        });
}
