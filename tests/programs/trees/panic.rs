//! A panic leaves two levels of a recursion, and runs a destructor on its way.
use std::hint::black_box;
use std::panic;

struct Guard;

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        tree_clean_up();
    }
}

#[no_mangle]
#[inline(never)]
fn tree_clean_up() {
    black_box(1);
}

#[no_mangle]
#[inline(never)]
fn tree_after() {
    black_box(2);
}

#[no_mangle]
#[inline(never)]
fn tree_dive(depth: u32) {
    match depth {
        0 => panic::resume_unwind(Box::new(())),
        1 => {
            let _guard = Guard;
            tree_dive(black_box(0));
        }
        2 => assert!(panic::catch_unwind(|| tree_dive(black_box(1))).is_err()),
        _ => tree_dive(depth - 1),
    }
    tree_after();
    black_box(depth);
}

fn main() {
    tree_dive(black_box(3));
    println!("ok");
}
