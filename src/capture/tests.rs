//! Files in the forms that people really have.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use super::*;
use crate::api::config::WindowConfig;

const WINDOW: WindowConfig = WindowConfig { frames: 80, fps: 20.0 };

fn pictures(path: &Path, count: usize) -> Vec<Arc<Picture>> {
    match read_footage(path, 224, WINDOW, count).unwrap() {
        Footage::Frames(seen) => seen.pictures,
        Footage::Blank(state) => panic!("{} is {state:?}", path.display()),
    }
}

fn make(source: &str, path: &Path) {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args([
        "-v",
        "error",
        "-f",
        "lavfi",
        "-i",
        source,
        "-pix_fmt",
        "yuv420p",
        "-preset",
        "ultrafast",
    ]);
    assert!(ffmpeg.arg(path).status().unwrap().success());
}

#[test]
fn every_form_of_a_clip_decodes_to_the_same_upright_picture() {
    let folder = tempfile::tempdir().unwrap();
    let clip = folder.path().join("clip.mp4");
    make("testsrc=s=640x360:r=25:d=2", &clip);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/awkward_media.sh");
    assert!(Command::new(script).arg(&clip).arg(folder.path()).status().unwrap().success());

    let expected = pictures(&clip, 80)[0].cropped_to(64, 36).unwrap();
    let forms: Vec<_> =
        folder.path().join("same").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(forms.len(), 16);
    for path in forms {
        let first = pictures(&path, 80).remove(0);
        let (width, height) = first.size();
        assert!(
            height == 224 && width.abs_diff(398) <= 1,
            "{} is {width}x{height}",
            path.display()
        );
        let small = first.cropped_to(64, 36).unwrap();
        let error: usize =
            small.rgb().iter().zip(expected.rgb()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
        assert!(
            error / small.rgb().len() < 8,
            "{} differs by {}",
            path.display(),
            error / small.rgb().len()
        );
    }
}

#[test]
fn a_long_file_is_sampled_from_end_to_end() {
    let folder = tempfile::tempdir().unwrap();
    let clip = folder.path().join("clip.mp4");
    // The left edge brightens from black to white over the clip.
    make("testsrc=s=64x48:r=20:d=25,geq=r='if(lt(X,16),T*10,r(X,Y))':g='g(X,Y)':b='b(X,Y)'", &clip);
    for (count, slack) in [(80, 10), (8, 12), (3, 20), (1, 20)] {
        let reds: Vec<u8> = pictures(&clip, count).iter().map(|picture| picture.rgb()[0]).collect();
        assert_eq!(reds.len(), count);
        for (index, red) in reds.into_iter().enumerate() {
            let middle = (2 * index + 1) * 125 / count;
            assert!(
                usize::from(red).abs_diff(middle) < slack,
                "frame {index} of {count} has {red}"
            );
        }
    }
}

#[test]
fn a_skipped_frame_takes_the_place_of_one_that_is_read() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let clip = folder.path().join("clip.mp4");
    make("testsrc=s=1280x720:r=20:d=0.3", &clip);
    let open = || file::open(&clip, Sampling { side: None, fps: WINDOW.fps });
    let (mut reading, mut skipping) = (open()?, open()?);
    for is_skipped in [true, true, false, true, false, true] {
        let picture = reading.next_picture()?;
        assert!(picture.is_some());
        assert!(if is_skipped {
            skipping.skip_picture()?
        } else {
            skipping.next_picture()? == picture
        });
    }
    assert!(reading.next_picture()?.is_none() && !skipping.skip_picture()?);
    Ok(())
}
