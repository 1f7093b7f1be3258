//! Reading entries of version 1, whose `task` told what was being done but was not a job that could be run.

use serde_json::{Value, json};

use crate::sys::text;

/// Turns an entry of version 1 into one of version 2.
pub fn from_version_1(entry: &mut Value) {
    if !entry["origin"]["task"].is_object() {
        return;
    }
    let (event, origin) = (entry["event"].clone(), &mut entry["origin"]);
    let mut job = origin["task"].take();
    let asked = text::words(event["question"].as_str().unwrap_or_default());
    let query = job["query"].clone();
    match job["kind"].as_str().unwrap_or_default() {
        "watch" => job = json!({"kind": "watch", "subjects": [job["subject"]]}),
        "fact" => job["intent"] = json!({"name": "knowledge", "words": asked}),
        "question" if query == "read" => job = json!({"kind": "read"}),
        "question" if query["open"].is_array() => {
            // Its subject was stored only if it was not seen, and then with its article.
            let mut subject = event["prompt"].as_str().map(text::words);
            subject.iter_mut().for_each(|words| words.retain(|word| word != "a" && word != "an"));
            origin["intent"] = json!({"name": "ask", "words": query["open"]});
            job = json!({"kind": "open", "question": query["open"], "subject": subject});
        }
        "question" if query["where"].is_array() => {
            job = json!({"kind": "where", "subject": query["where"]})
        }
        "question" if query["side"].is_string() => {
            job = json!({"kind": "side", "side": query["side"]})
        }
        "question" => {
            job = json!({"kind": "count", "subject": query["count"]["subject"], "subset": query["count"]["subset"]})
        }
        _ => {}
    }
    origin["task"] = job;
}
