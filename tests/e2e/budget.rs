//! What an integrator allots: threads, memory, and no work while nothing changes.

use crate::harness::{Home, Running, default_engine, eventually, finish};

#[test]
fn threads_bounds_those_that_compute_and_changes_no_caption() {
    let home = Home::new();
    home.draw("still.mp4", "smptebars=d=600:r=1");
    let captions = [1, 3].map(|threads| {
        let mut docent =
            home.run("still.mp4", &format!("{} --set threads={threads}", default_engine()));
        assert_eq!(docent.until("state", "ready")["device"], "cpu");
        let caption = docent.until("type", "caption");
        // A new thread has its parent's name until it has set its own.
        eventually(|| {
            let tasks = std::fs::read_dir(format!("/proc/{}/task", docent.id())).unwrap();
            let names =
                tasks.flatten().flat_map(|task| std::fs::read_to_string(task.path().join("comm")));
            names.filter(|name| name.starts_with("compute")).count() == threads
        });
        caption["text"].clone()
    });
    assert_eq!(captions[0], captions[1]);

    // Files are read on other threads, which must not wait for the only one.
    home.draw("card.png", "testsrc=d=1:r=1");
    home.write("table.tsv", "file\tsplit\tcaption\ncard.png\ttest\ta test card\n");
    home.docent("eval --data table.tsv --captions out.json --set threads=1").expect(0);
}

#[test]
fn narrating_1080p_with_the_settings_for_little_memory_stays_within_400_megabytes_with_smolvlm() {
    let home = Home::new();
    // It outlasts the questions on any machine.
    home.draw("clip.mp4", "testsrc2=s=1920x1080:r=2:d=240");
    home.configure(
        "vlm.model = '256m'\nvlm.frames = 1\ncapture.full_size = false\nmemory.minutes = 0\nnarration.glance = false\nnarration.signs = false",
    );
    let mut docent = home.run("clip.mp4", "--engine vlm --set threads=2");
    docent.until("type", "caption");
    for _ in 0..6 {
        docent.ask("describe");
        docent.ask("more");
    }
    assert!(docent.peak_megabytes() < 400.0, "{}", docent.peak_megabytes());
}

#[test]
fn narrating_1080p_at_the_defaults_stays_within_900_megabytes_with_smolvlm() {
    let home = Home::new();
    home.draw("clip.mp4", "testsrc2=s=1920x1080:r=2:d=240");
    let mut docent = home.run("clip.mp4", "--set vlm.model=500m --set threads=2");
    docent.until("type", "caption");
    for _ in 0..3 {
        docent.ask("describe");
        docent.ask("more");
    }
    assert!(docent.peak_megabytes() < 900.0, "{}", docent.peak_megabytes());
}

#[test]
fn every_skill_that_looks_at_720p_stays_within_1100_megabytes_with_smolvlm_with_siglip() {
    let home = Home::new();
    home.draw("clip.mp4", "testsrc2=s=1280x720:r=2:d=240");
    let mut docent = home.run("clip.mp4", "--set vlm.model=500m --set threads=2");
    docent.until("type", "caption");
    for question in ["more", "a dog", "what colour is it", "where is the dog", "read this"] {
        docent.ask(question);
    }
    assert_eq!(docent.ask("did we pass a giraffe")["type"], "not_seen");
    println!("{} MB", docent.peak_megabytes());
    assert!(docent.peak_megabytes() < 1100.0);
}

#[test]
fn a_file_ten_times_as_long_takes_no_more_memory() {
    let home = Home::new();
    let [short, long] = [3, 30].map(|seconds| {
        home.draw(&format!("{seconds}.mp4"), &format!("testsrc2=s=640x360:r=20:d={seconds}"));
        // It then waits to read its standard input as a second file.
        let mut docent = Running::start(
            &mut home
                .command(&format!("caption --json {} {seconds}.mp4 /dev/stdin", default_engine())),
        );
        docent.until("type", "caption");
        docent.peak_megabytes()
    });
    // The allocator's own use varies by a few percent.
    assert!(long < 1.06 * short, "{long} MB against {short}");
}

#[test]
fn a_still_scene_is_looked_at_once_however_noisy() {
    let home = Home::new();
    for (size, noise) in [("320x240", 100), ("640x480", 100), ("1280x720", 40)] {
        let clip = format!("{size}.mp4");
        home.draw(
            &clip,
            &format!("smptebars=s={size}:r=20:d=4,noise=alls={noise}:allf=t,format=yuv420p"),
        );
        let mut run =
            home.command(&format!("run --source {clip} --set narration.interval_seconds=0"));
        let log = finish(run.env("DOCENT_LOG", "docent=debug")).expect(0).stderr;
        assert_eq!(log.matches("looked at").count(), 1, "{size}: {log}");
    }
}
