// Cargo gives each version of a crate other hashes in its symbols, as -Cmetadata does.
use std::hint::black_box;

#[inline(never)]
fn parse(x: u32) -> u32 {
    black_box(x) + 1
}

#[inline(never)]
fn keep<T>(x: T) -> T {
    black_box(x)
}

fn main() {
    for i in 0..3 {
        black_box(parse(i));
        keep(i);
    }
    keep(0.5f64);
}
