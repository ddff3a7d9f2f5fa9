//! Improves the reason of each check, which starts as what the types alone say.

use shadersan_spirv::{Constants, Module};

use crate::cfg::Cfg;
use crate::range::{BuiltIns, Ranges};
use crate::ssa::Values;
use crate::{Error, FunctionPlan, Length, Options, Reason, Test};

/// `functions` are all that one entry point reaches, its own first.
pub(crate) fn prove(
    module: &Module,
    constants: &Constants<'_>,
    _: &Options,
    functions: &mut [FunctionPlan],
) -> Result<(), Error> {
    let Some(first) = functions.first() else { return Ok(()) };
    let built_ins = BuiltIns::new(module, constants, first.id);
    for plan in functions {
        let Some(function) = module.function(plan.id) else { continue };
        let cfg = Cfg::new(module, function)?;
        // Many functions have no dynamic index into a fixed array, and never need this.
        let mut ranges = None;
        for access in &mut plan.accesses {
            for check in &mut access.checks {
                if let Some(Test::Index(index, Length::Known(length))) = check.test
                    && constants.get(index.id).is_none()
                    && let Some(block) = function.block_at(access.at)
                {
                    let new = || Ranges::new(Values::new(module, constants, function, &cfg), built_ins);
                    check.reason =
                        Reason::Index { range: ranges.get_or_insert_with(new).index(index.id, block), length };
                }
            }
        }
    }
    Ok(())
}
