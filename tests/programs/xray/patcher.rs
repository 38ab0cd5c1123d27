// Looks XRay's patching API up at run time, as a program without LLVM's runtime can.
use std::ffi::{c_char, c_void};

extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<extern "C" fn() -> i32>;
}

#[inline(never)]
#[no_mangle]
fn step(value: u32) -> u32 {
    unsafe { std::ptr::read_volatile(&value) + 1 }
}

fn call(name: &[u8]) {
    let function = unsafe { dlsym(std::ptr::null_mut(), name.as_ptr().cast()) };
    assert_eq!(function.expect("the agent is not loaded")(), 1);
}

fn main() {
    call(b"__xray_unpatch\0");
    let value = step(step(0));
    call(b"__xray_patch\0");
    println!("{}", step(value));
}
