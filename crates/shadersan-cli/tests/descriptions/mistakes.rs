//! A mistake gets its file, its line and its cause.

use crate::{Folder, TEST};

/// What is replaced in the passing test, by what, and the line and the start of the complaint.
const MISTAKES: &[(&str, &str, &str)] = &[
    ("format = 1", "", "1: the key `format` is missing"),
    ("format = 1", "format = 2\nnovelty = 1", "1: format 2 needs a later shadersan"),
    ("format = 1", "format = 1\ntime_limit = -1", "2: a time limit is a number of seconds above 0"),
    ("format = 1", "format = 1\nchecks = \"bounds\"", "2: there is no check named `bounds`"),
    ("format = 1", "format = 1\nallow = [\"warning\"]", "2: there is no value `warning`; did you mean `warnings`?"),
    ("[buffers.data]", "[bufers.data]", "3: there is no key `bufers`; did you mean `buffers`?"),
    (
        "[buffers.data]",
        "[buffers.date]",
        "8: nothing is given for the shader's `data` (storage-buffer, set 0, binding 0); there is `date`",
    ),
    ("format = 1", "format = 1\nchecks = \"al\"", "2: there is no check named `al`; did you mean `all`?"),
    ("[[steps]]", "[steps]", "8: this should be a list; for one of tables, write `[[...]]`"),
    ("values", "valeus", "4: there is no key `valeus`; did you mean `values`?"),
    ("[3, 6]", "[3, 6", "5: "),
    ("[3, 6]", "[\n3,\n\"six\",\n]", "6: this should be a number, not the string \"six\""),
    ("[3, 6]", "[3, 1e39]", "4: 1e39 is too large for f32"),
    ("[3, 6]", "[[3], [6]]", "4: this should be one f32"),
    ("[3, 6]", "[3, 6]\nlength = 3", "4: this has 2 numbers, but there is room for 3"),
    ("[3, 6]", "[3, 6]\nfile = \"third.wgsl\"", "5: give `values` or `file`, not both"),
    ("[3, 6]", "[3, 256]\ntype = \"u8\"", "4: u8 takes a whole number from 0 to 255"),
    ("[3, 6]", "[3, 6]\ntype = \"f322\"", "5: there is no type `f322`; did you mean `f32`?"),
    ("values = [3, 6]", "length = 9000000000000000000", "3: `data` would be larger than 1 GiB"),
    ("values = [3, 6]", "file = \"gone.bin\"", "4: gone.bin: "),
    ("values = [3, 6]\nexpect = [1, 2]", "values = 3", "3: `data` needs a `length`"),
    ("[1, 2]", "[1]", "5: this has 1 number, but there is room for 2"),
    ("[1, 2]", "{ 2 = 1 }", "5: `2` is neither `each` nor an index below 2"),
    ("[1, 2]", "{}", "5: this expects nothing"),
    ("1e-6", "-1.0", "6: a tolerance must be finite"),
    ("1e-6", "1e-6\n[buffers.spare]\nvalues = [1]", "7: no shader says how `spare` is laid out"),
    ("1e-6", "1e-6\n[samplers.spare]", "7: `spare`: no shader has such a sampler"),
    ("1e-6", "1e-6\n[images.data]\nformat = \"r32_uint\"\nsize = [1]", "7: `data` is the name of a buffer too"),
    (
        "1e-6",
        "1e-6\n[images.a]\nformat = \"r32_unit\"\nsize = [1]",
        "8: the format `r32_unit` is not supported; did you mean `r32_uint`?",
    ),
    ("shader = \"third.wgsl\"", "", "8: the first step needs a `shader`"),
    ("third.wgsl", "fourth.wgsl", "8: fourth.wgsl: "),
    ("third.wgsl", "broken.wgsl", "8: broken.wgsl: line 2, column 4: "),
    ("dispatch = [1]", "", "8: a step needs either `dispatch` or `draw`"),
    ("[1]\n", "[1, 1, 1, 1]\n", "10: this takes one to three numbers above 0"),
    ("[1]\n", "[1]\nentry_point = \"mian\"", "8: there is no entry point `mian`; did you mean `main`?"),
    ("[1]\n", "[1]\nbind = { date = \"data\" }", "8: the shader has no variable `date`; did you mean `data`?"),
    ("[1]\n", "[1]\nbind = { data = \"date\" }", "8: there is no buffer or image `date`; did you mean `data`?"),
    ("[1]\n", "[1]\nconstants = { SIZE = 1 }", "8: third.wgsl: cannot give each `override` its value"),
    ("[1]\n", "[1]\npush = [1]", "11: the shader uses no push constants"),
    ("[1]\n", "[1]\n[[findings]]\nkind = \"bufer-bounds\"", "12: there is no kind named `bufer-bounds`; did you mean"),
    (
        "[1]\n",
        "[1]\n[[findings]]\nkind = \"buffer-bounds\"\nindx = 1",
        "13: there is no key `indx`; did you mean `index`?",
    ),
];

#[test]
fn a_misspelt_member_is_not_taken_for_a_missing_length() {
    let Some(folder) = Folder::new() else { return };
    let shader = "#version 450\nlayout(binding = 0) buffer D { uint n; uint ITEMS[]; }; void main() { ITEMS[0] = n; }";
    let test = "format = 1\n[buffers.D]\nvalues = { items = [1] }\n[[steps]]\nshader = 'a.comp'\ndispatch = [1]";
    folder.write("a.comp", shader).write("a.test.toml", test);
    folder.test(&["."]).assert(2, &["a.test.toml:3: there is no member `items`; did you mean `ITEMS`?"]);
}

#[test]
fn each_is_placed_and_explained_and_stops_no_other_test() {
    let Some(folder) = Folder::new() else { return };
    folder.write("broken.wgsl", "\nfn {").write("right.test.toml", TEST);
    for (number, (old, new, _)) in MISTAKES.iter().enumerate() {
        assert!(TEST.contains(old), "{old}");
        folder.write(&format!("{number}.test.toml"), TEST.replacen(old, new, 1));
    }
    let run = folder.test(&["."]);
    for (number, (_, _, complaint)) in MISTAKES.iter().enumerate() {
        run.assert(2, &[&format!("    {number}.test.toml:{complaint}")]);
    }
    run.assert(2, &[&format!("1 passed, {} with a mistake", MISTAKES.len())]);
}
