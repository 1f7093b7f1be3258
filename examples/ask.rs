//! Describes a picture, and answers questions about it.
//!
//!     cargo run --release --example ask -- room.jpg "how many chairs are there"

use std::error::Error;

use docent::{Detail, Docent, Frame};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let picture = arguments.next().ok_or("usage: ask PICTURE [QUESTION...]")?;
    let frame = Frame::decode(&std::fs::read(picture)?)?;

    let mut docent = Docent::load(None, &[])?;
    let mut scene = docent.look(&frame)?;
    println!("{}", scene.describe(Detail::Medium)?);
    for question in arguments {
        println!("{}", scene.ask(&question)?);
    }
    Ok(())
}
