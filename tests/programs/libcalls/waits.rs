// The library calls that Rust's standard library makes for the program.
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

static SHARED: Mutex<bool> = Mutex::new(false);
static CHANGED: Condvar = Condvar::new();

fn await_sleep_of_main() {
    let path = format!("/proc/self/task/{}/stat", std::process::id());
    while !std::fs::read_to_string(&path).unwrap().contains(") S ") {}
}

#[no_mangle]
#[inline(never)]
fn contend() {
    static HELD: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    std::thread::spawn(|| {
        let _guard = SHARED.lock().unwrap();
        HELD.store(true, std::sync::atomic::Ordering::SeqCst);
        await_sleep_of_main();
    });
    while !HELD.load(std::sync::atomic::Ordering::SeqCst) {}
    drop(SHARED.lock().unwrap());
}

#[no_mangle]
#[inline(never)]
fn await_change() {
    let guard = SHARED.lock().unwrap();
    assert!(CHANGED.wait_timeout(guard, Duration::from_millis(1)).unwrap().1.timed_out());
}

#[no_mangle]
#[inline(never)]
fn park() {
    std::thread::park_timeout(Duration::from_millis(1));
    std::hint::black_box(());
}

#[no_mangle]
#[inline(never)]
fn nap() {
    std::thread::sleep(Duration::from_millis(1));
    std::hint::black_box(());
}

#[no_mangle]
#[inline(never)]
fn exchange() {
    let (mut near, mut far) = UnixStream::pair().unwrap();
    let mut text = [0; 4];
    near.write_all(b"text").unwrap();
    far.read_exact(&mut text).unwrap();
}

#[no_mangle]
#[inline(never)]
fn store() {
    let mut file = std::fs::File::create("scratch").unwrap();
    file.write_all(b"text").unwrap();
    file.sync_all().unwrap();
    assert_eq!(std::fs::read("scratch").unwrap(), b"text");
}

fn main() {
    contend();
    await_change();
    park();
    nap();
    exchange();
    store();
    println!("ok");
}
