//! The floor under a save: one `lstat` for each path of a list, on every core, and nothing else.
//! Prints the milliseconds that took, without the time to start or to read the list.

use std::{env, fs, io, thread, time::Instant};

fn main() -> io::Result<()> {
    let list = fs::read_to_string(env::args().nth(1).ok_or(io::ErrorKind::InvalidInput)?)?;
    let paths: Vec<&str> = list.lines().collect();
    let share = paths.len().div_ceil(thread::available_parallelism()?.get());
    let start = Instant::now();
    thread::scope(|scope| {
        for paths in paths.chunks(share) {
            scope.spawn(move || paths.iter().for_each(|path| assert!(fs::symlink_metadata(path).is_ok())));
        }
    });
    println!("{}", start.elapsed().as_secs_f64() * 1000.0);
    Ok(())
}
