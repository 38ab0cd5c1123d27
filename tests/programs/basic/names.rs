mod shapes {
    #[inline(never)]
    pub fn area(side: u64) -> u64 {
        std::hint::black_box(side * side)
    }
}

fn main() {
    let total: u64 = (0..std::hint::black_box(100)).map(shapes::area).sum();
    println!("{total}");
}
