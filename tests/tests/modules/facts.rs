//! What the model says about modules whose every word we chose.

use shadersan_instrument::{Operation, Options, Place, Stage, instrument_module};
use shadersan_spirv::spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use shadersan_spirv::{ByteOrder, Constants, Id, Layout, Module, Specialization, Type};

use crate::{ASSEMBLY, round_trip, tools};

fn load(name: &str) -> Option<Module> {
    (!tools::are_missing()).then(|| round_trip(name, &tools::assemble(name)))
}

fn named(module: &Module, name: &str) -> Id {
    (1..module.bound()).map(Id).find(|&id| module.name(id).as_deref() == Some(name)).unwrap()
}

/// Every site, proven or not.
fn places(module: &Module) -> Vec<Place> {
    let checked = instrument_module(module, &Options { audit: true, ..Options::default() }).unwrap();
    checked.table.sites.into_iter().map(|site| site.place).collect()
}

#[test]
fn every_version_round_trips_in_both_byte_orders() {
    for (minor, name) in (0..).zip(ASSEMBLY) {
        let Some(little) = load(name) else { return };
        let big = round_trip(name, &ByteOrder::Big.bytes(little.words()));
        assert_eq!((big.version(), big.byte_order(), big.hash()), ((1, minor), ByteOrder::Big, little.hash()));
    }
}

#[test]
fn groups_decorate_ids_and_members() {
    let Some(module) = load("groups") else { return };
    let slot =
        |name| [Decoration::DescriptorSet, Decoration::Binding].map(|it| module.decoration(named(&module, name), it));
    assert_eq!([slot("from"), slot("to")], [[Some(3), Some(0)], [Some(3), Some(1)]]);
    let (pair, constants) = (named(&module, "Pair"), Constants::new(&module, &Specialization::default()));
    assert_eq!(Layout::of(pair).member(&module, &constants, 1).unwrap().bytes, Some(16));
    assert_eq!([0, 1].map(|member| module.member_name(pair, member)), [None, Some("values".to_owned())]);
    assert!(places(&module).iter().all(|place| place.set == Some(3)));
}

#[test]
fn a_loop_may_be_one_block() {
    let Some(module) = load("one-block-loop") else { return };
    let [_, body, end] = &module.functions()[0].blocks[..] else { panic!("three blocks") };
    assert_eq!(module.inst(body.merge.unwrap()).ids_from(1)[..2], [end.label, body.label]);
    assert!(module.inst(body.terminator).is(Op::BranchConditional));
    assert_eq!(module.extensions(), ["SPV_KHR_storage_buffer_storage_class"]);
}

#[test]
fn both_kinds_of_debug_information_give_lines_until_they_are_ended() {
    for (name, file, source, function) in [
        ("lines", "größe.comp", "    slots[index] = index;", "main"),
        ("debug-info", "claim.hlsl", "  { slots[index] = index; }", "claim"),
    ] {
        let Some(module) = load(name) else { return };
        let [store, load] = &places(&module)[..] else { panic!("two sites") };
        let texts = [&store.file, &store.source, &store.function].map(Option::as_deref);
        assert_eq!((texts, store.line, store.column), ([file, source, function].map(Some), Some(2), Some(5)));
        assert_eq!(module.words()[store.word.unwrap() as usize] & 0xffff, Op::Store as u32);
        assert_eq!((load.access, load.line, load.function.as_deref()), (Some(Operation::Load), None, Some("main")));
    }
}

#[test]
fn entry_points_that_share_a_function_each_get_its_site() {
    let Some(module) = load("entry-points") else { return };
    let entries: Vec<_> =
        module.entry_points().iter().map(|it| (it.model.unwrap(), &*it.name, it.interface.len())).collect();
    use ExecutionModel::{Fragment, GLCompute, Vertex};
    assert_eq!(entries, [(Vertex, "main", 1), (Fragment, "main", 0), (GLCompute, "clear", 0)]);
    let size = |entry: usize| module.execution_mode(module.entry_points()[entry].function, ExecutionMode::LocalSize);
    assert_eq!([size(0), size(2)], [None, Some(&[8, 4, 2][..])]);
    let stages: Vec<_> = places(&module).iter().map(|place| place.stage.unwrap()).collect();
    assert_eq!(stages, [Stage::Vertex, Stage::Fragment, Stage::Compute]);
}

#[test]
fn a_forward_pointer_leads_back_to_its_structure() {
    let Some(module) = load("forward-pointer") else { return };
    let node = named(&module, "Node");
    let Type::Struct { members } = module.ty(node) else { panic!("a structure") };
    let pointer = Type::Pointer { class: StorageClass::PhysicalStorageBuffer, pointee: Some(node) };
    assert_eq!(module.ty(members[0]), pointer);
    assert_eq!(Layout::of(node).extent(&module, &Constants::new(&module, &Specialization::default())), Some(12));
    assert!(module.has_capability(Capability::PhysicalStorageBufferAddresses));
    assert!(!module.has_capability(Capability::Int64));
}

#[test]
fn id_forms_and_specialization_constants_have_values() {
    let Some(module) = load("id-forms") else { return };
    let value = |id, defaults, values: &[(u32, u64)]| {
        Constants::new(&module, &Specialization { values: values.iter().copied().collect(), defaults }).get(id)
    };
    let half = named(&module, "half");
    assert_eq!(
        [value(half, false, &[]), value(half, true, &[]), value(half, true, &[(7, 6)])],
        [None, Some(16), Some(3)]
    );
    let size = module.execution_mode(module.entry_points()[0].function, ExecutionMode::LocalSizeId).unwrap();
    assert_eq!(Id(size[0]), named(&module, "width"));
    let scope = module.decoration(named(&module, "loaded"), Decoration::UniformId).unwrap();
    assert_eq!(value(Id(scope), false, &[]), Some(3));
    assert!(module.is_decorated(named(&module, "index"), Decoration::UserSemantic));
}
