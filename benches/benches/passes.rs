//! Each pass, on one module of each family.

#![allow(missing_docs, reason = "criterion's macros make public functions")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use shadersan_analysis::analyze;
use shadersan_benches::{FAMILIES, options};
use shadersan_instrument::{Module, instrument_module};

fn passes(criterion: &mut Criterion) {
    let options = options();
    for family in FAMILIES {
        let words = family.module(100);
        let module = Module::from_words(words.clone()).unwrap();
        let mut group = criterion.benchmark_group(family.name);
        group.throughput(Throughput::Bytes(size_of_val(words.as_slice()) as u64));
        group.bench_function("read", |bencher| bencher.iter(|| Module::from_words(words.clone()).unwrap()));
        group.bench_function("analyze", |bencher| bencher.iter(|| analyze(&module, &options.analysis).unwrap()));
        group.bench_function("analyze and instrument", |bencher| {
            bencher.iter(|| instrument_module(&module, &options).unwrap())
        });
        group.finish();
    }
}

criterion_group!(benches, passes);
criterion_main!(benches);
