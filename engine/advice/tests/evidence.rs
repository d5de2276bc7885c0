//! What a finding in code needs to show once its file is long enough to be a library.

use advice::Advisor;
use policy::Config;

/// Statements that part a parameter from its use. `WORK` in a case stands for them.
const WORK: &str = "a = b + 1; a = b + 2; a = b + 3; a = b + 4; a = b + 5; a = b + 6";

fn is_flagged_in_long_file(path: &str, code: &str) -> bool {
    let text = format!("{}\n\n{}", code.replace("WORK", WORK), "other(1, 2);\n".repeat(100));
    !Advisor::new(&Config::default()).file(path, &text).0.is_empty()
}

fn assert_each(is_flagged: bool, cases: &[(&str, &str)]) {
    let wrong: Vec<_> = cases.iter().filter(|(path, code)| is_flagged_in_long_file(path, code) != is_flagged).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn outside_input_is_found_however_far_it_has_come() {
    assert_each(
        true,
        &[
            ("a.py", "def f():\n    cmd = request.args['c']\n    WORK\n    os.system(cmd)"),
            ("a.py", "def f():\n    exec(tidy(request.form['c']), scope)"),
            ("a.py", "@app.post('/run')\nasync def f(command: str):\n    WORK\n    os.system(command)"),
            ("a.py", "def f():\n    return pickle.load(open(request.args['f'], 'rb'))"),
            ("a.js", "req.body.names.forEach((name) => db.query(`DELETE FROM t WHERE a = '${name}'`));"),
            ("a.js", "function f(req) { db.query(`SELECT * FROM ${req.query.table}`); }"),
            ("a.php", "<?php $db->query(\"SELECT * FROM t WHERE a = '\" . tidy($_GET['a']) . \"'\");"),
        ],
    );
}

#[test]
fn a_parameter_is_found_where_data_belongs() {
    assert_each(
        true,
        &[
            ("a.py", "def f(name):\n    WORK\n    cur.execute(f\"SELECT * FROM t WHERE a = '{name}'\")"),
            ("a.py", "def f(sort):\n    WORK\n    cur.execute(f'SELECT * FROM t ORDER BY {sort}')"),
            ("a.py", "def f(expression):\n    return eval(expression)"),
            ("a.py", "def f(blob):\n    return pickle.loads(base64.b64decode(blob))"),
            ("a.js", "function f(options) { WORK; execSync(`git show ${options.branch}`); }"),
            ("a.go", "func F(id string) { db.Query(\"SELECT * FROM t WHERE id = \" + id) }"),
            ("a.java", "void f(String host) { Runtime.getRuntime().exec(\"ping \" + host); }"),
            ("a.rb", "def f(rev)\n  `git show #{rev}`\nend\nf('HEAD')\nf(chosen)"),
            ("a.rs", "fn f(host: &str) { Command::new(\"sh\").arg(\"-c\").arg(format!(\"ping {host}\")); }"),
            ("a.sh", "eval \"grep $1 log\""),
        ],
    );
}

#[test]
fn wrappers_generators_and_builders_pass() {
    assert_each(
        false,
        &[
            ("a.py", "def run(command):\n    return subprocess.call(command, shell=True)"),
            ("a.py", "def has(name):\n    cur.execute(f\"SELECT 1 FROM sqlite_master WHERE name = '{name}'\")"),
            ("a.rb", "def build(options)\n  `cc #{options[:cppflags]} a.c`\nend"),
            ("a.rb", "filter = params.slice(:list_id)\nSubscription.where(filter)"),
            ("a.py", "def following(seq_name):\n    cur.execute(f\"SELECT n FROM counters WHERE a = '{seq_name}'\")"),
            ("a.py", "def git(args):\n    os.system('git ' + args)"),
            ("a.js", "function getter(name) { return new Function('o', 'return o.' + name); }"),
            ("a.py", "def count(table):\n    cur.execute('SELECT count(*) FROM ' + table)"),
            ("a.py", "def f(name, value):\n    WORK\n    return f'DELETE FROM {name} WHERE id = {value}'"),
            ("a.py", "def f(zone):\n    cur.execute(f\"SET zone = '{zone}'\")"),
        ],
    );
}

#[test]
fn the_programs_own_values_pass() {
    assert_each(
        false,
        &[
            ("a.rb", "def ps(field)\n  `ps -o #{field}`\nend\nps('rss')"),
            ("a.rb", "TABLES.each { |name| system(\"dump #{name}\") }"),
            ("a.py", "def load(path):\n    return pickle.load(open(path, 'rb'))"),
            ("a.py", "def f(name):\n    cur.execute(\"SELECT * FROM t WHERE a = '%s'\" % known_name(name))"),
            ("a.py", "def f(name):\n    cur.execute(\"SELECT * FROM t WHERE a = '%s'\" % name.replace(\"'\", \"''\"))"),
            ("a.php", "<?php $db->query('SELECT * FROM ' . table($_GET['t']));"),
            ("a.php", "<?php system(\"ls $folder\");"),
            ("a.sh", "mount | while read -r place; do\n  eval \"du $place\"\ndone"),
            (
                "a.py",
                "def f():\n    a = input()\ndef g(x):\n    if x:\n        a = 'b'\n    else:\n        a = 'c'\n    os.system(f'ls {a}')",
            ),
            ("a.js", "TABLES.forEach(({ name }) => db.query(`DELETE FROM t WHERE a = '${name}'`));"),
            ("a.php", "<?php array_map(function ($value) { return unserialize($value); }, $this->values);"),
            ("a.rb", "def find(id)\n  id\nend\ndef drop\n  run(\"DELETE FROM t WHERE a = #{id}\")\nend"),
        ],
    );
}

#[test]
fn verification_that_the_user_has_turned_off_passes_and_any_other_is_found() {
    assert_each(
        false,
        &[
            ("a.py", "if self.verify:\n    load(ca)\nelse:\n    context.verify_mode = ssl.CERT_NONE"),
            ("a.py", "def insecure_context():\n    context.verify_mode = ssl.CERT_NONE"),
            ("a.js", "const tls = allowInvalidCert\n  ? { rejectUnauthorized: false }\n  : {};"),
            ("a.rb", "http.verify_mode = OpenSSL::SSL::VERIFY_NONE if options[:insecure]"),
        ],
    );
    assert_each(
        true,
        &[
            ("a.py", "if verify:\n    log()\ncontext.verify_mode = ssl.CERT_NONE"),
            ("a.py", "try:\n    get(url)\nexcept CertificateError:\n    requests.get(url, verify=False)"),
            ("a.js", "const tls = isProduction ? { rejectUnauthorized: false } : false;"),
            ("a.rb", "if uri.scheme == 'https'\n  http.verify_mode = OpenSSL::SSL::VERIFY_NONE\nend"),
        ],
    );
}

#[test]
fn a_fast_hash_is_found_where_it_is_stored_and_not_where_it_is_sent() {
    assert_each(true, &[("a.py", "def f(user, password):\n    user.password = md5(password).hexdigest()")]);
    assert_each(false, &[("a.py", "def f(password):\n    return post(url, {'p': md5(password).hexdigest()})")]);
}
