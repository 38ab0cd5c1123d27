// A generic function, and methods of a type and of a trait.
use std::hint::black_box;

struct Table(u32);

trait Show {
    fn show(&self) -> u32;
}

impl Table {
    #[inline(never)]
    fn find(&self) -> u32 {
        black_box(self.0) + 1
    }
}

impl Show for Table {
    #[inline(never)]
    fn show(&self) -> u32 {
        black_box(self.0) + 2
    }
}

#[inline(never)]
fn parse<T>(value: T) -> T {
    black_box(value)
}

fn main() {
    let table = black_box(Table(1));

    black_box((parse(1u32), parse(2.0f64), table.find(), table.show()));
}
