//! What `spirv-cross --reflect json` does, for many files in one process. The command takes only one.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::Write;
use std::path::PathBuf;
use std::ptr::null_mut;

type Handle = *mut c_void;

const JSON_BACKEND: c_int = 5;
const TAKE_OWNERSHIP: c_int = 1;

pub(crate) fn reflect(files: &[PathBuf]) -> Option<()> {
    // SAFETY: the signatures are those of `spirv_cross_c.h`, and each handle is used before its context is released.
    unsafe {
        let library = libloading::Library::new(libloading::library_filename("spirv-cross-c-shared")).ok()?;
        let create = library.get::<extern "C" fn(&mut Handle) -> c_int>(b"spvc_context_create").ok()?;
        let parse = library
            .get::<extern "C" fn(Handle, *const u32, usize, &mut Handle) -> c_int>(b"spvc_context_parse_spirv")
            .ok()?;
        let start = library
            .get::<extern "C" fn(Handle, c_int, Handle, c_int, &mut Handle) -> c_int>(b"spvc_context_create_compiler")
            .ok()?;
        let compile =
            library.get::<extern "C" fn(Handle, &mut *const c_char) -> c_int>(b"spvc_compiler_compile").ok()?;
        let release = library.get::<extern "C" fn(Handle)>(b"spvc_context_release_allocations").ok()?;
        let (mut context, mut parsed, mut compiler, mut text) = (null_mut(), null_mut(), null_mut(), std::ptr::null());
        (create(&mut context) == 0).then_some(())?;
        for file in files {
            let bytes = std::fs::read(file).ok()?;
            let words: &[u32] = bytemuck::try_cast_slice(&bytes).ok()?;
            let works = parse(context, words.as_ptr(), words.len(), &mut parsed) == 0
                && start(context, JSON_BACKEND, parsed, TAKE_OWNERSHIP, &mut compiler) == 0
                && compile(compiler, &mut text) == 0;
            std::io::stdout().write_all(works.then(|| CStr::from_ptr(text))?.to_bytes()).ok()?;
            release(context);
        }
    }
    Some(())
}
