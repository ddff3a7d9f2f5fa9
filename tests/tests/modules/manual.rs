//! Engines follow the manual, so its offsets must be the real ones.

use std::mem::offset_of;

use shadersan::abi::{Binding, Context, Record};

#[test]
fn the_manual_has_the_real_offsets() {
    macro_rules! rows {
        ($ty:ident: $($field:ident),*) => {
            vec![
                $(format!("| {} | `{}.{}` |", offset_of!($ty, $field), stringify!($ty), stringify!($field)),)*
                format!("| {} | `{}` ends |", size_of::<$ty>(), stringify!($ty)),
            ]
        };
    }
    let rows = [
        rows!(Context: command, records, push_constants, addresses, scratch, messages, fetchable),
        rows!(Binding: range, count, ranges, fallback),
        rows!(Record: index, bound, command, element, invocation, index_high, details),
    ];
    for row in rows.concat() {
        assert!(include_str!("../../../docs/embedding.md").contains(&row), "docs/embedding.md lacks {row}");
    }
}
