//! A file that the model has only seen masked keeps its secret when the model changes it.

use serde_json::json;
use testkit::client::{bash, edit, read, tool, write};

use crate::Shop;

const MASKED_LINE: &str = "client = Client(\"⟨GITHUB_TOKEN⟩\")";

#[test]
fn edit_matches_and_keeps_a_secret_through_its_marker() {
    let shop = Shop::new();
    let run = shop.client.chat("go", [read(&shop.app), edit(&shop.app, MASKED_LINE, &format!("api_{MASKED_LINE}"))]);
    assert_eq!(shop.client.world.read("app.py"), format!("TIMEOUT = 30\napi_client = Client(\"{}\")\n", shop.token));
    run.assert_masked(&shop.token, MASKED_LINE);
    shop.assert_not_on_disk(&shop.token);
}

#[test]
fn write_keeps_the_secret_even_after_a_resume() {
    let mut shop = Shop::new();
    let first = shop.client.chat("go", [read(&shop.app)]);
    shop.client.args = vec!["--resume".to_owned(), first.session()];
    let run = shop.client.chat("go on", [write(&shop.app, &format!("TIMEOUT = 60\n{MASKED_LINE}\n"))]);
    let expected = format!("TIMEOUT = 60\nclient = Client(\"{}\")\n", shop.token);
    assert_eq!(shop.client.world.read("app.py"), expected, "{:#?}", run.results);
    run.assert_masked(&shop.token, MASKED_LINE);
    shop.assert_not_on_disk(&shop.token);
}

#[test]
fn notebook_edit_keeps_the_secret() {
    let shop = Shop::new();
    let source = format!("client = Client(\"{}\")", shop.token);
    let cell = json!({"id": "one", "cell_type": "code", "metadata": {}, "outputs": [], "source": source});
    let notebook = json!({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [cell]});
    let path = shop.client.world.write("study.ipynb", notebook.to_string());
    let change = json!({"notebook_path": path, "cell_id": "one", "new_source": format!("api_{MASKED_LINE}")});
    let run = shop.client.chat("go", [read(&path), tool("NotebookEdit", change)]);
    let notebook: serde_json::Value = serde_json::from_str(&shop.client.world.read(path)).unwrap();
    assert_eq!(notebook["cells"][0]["source"], format!("api_{source}"), "{:#?}", run.results);
    run.assert_masked(&shop.token, "⟨GITHUB_TOKEN⟩");
}

#[test]
fn the_shell_cannot_put_a_marker_where_the_secret_stood() {
    let shop = Shop::new();
    let rewrite = bash(format!("cat >app.py <<'EOF'\nTIMEOUT = 60\n{MASKED_LINE}\nEOF"));
    let run = shop.client.chat("go", [bash("cat app.py"), rewrite, bash("sed -i.old 's/= [36]0/= 90/' app.py")]);
    let expected = format!("TIMEOUT = 90\nclient = Client(\"{}\")\n", shop.token);
    assert_eq!(shop.client.world.read("app.py"), expected, "{:#?}", run.results);
    run.assert_masked(&shop.token, MASKED_LINE);
}

#[test]
fn a_marker_does_not_carry_its_value_to_another_file() {
    let shop = Shop::new();
    let copy = shop.client.world.path("copy.py");
    shop.client.chat("go", [read(&shop.app), write(&copy, MASKED_LINE)]);
    assert!(!std::fs::read_to_string(copy).unwrap_or_default().contains(&shop.token));
}
