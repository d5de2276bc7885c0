//! `keyfence completions`, in the shells that it is for.

#[test]
fn bash_completes_commands_and_their_arguments() {
    let world = crate::world();
    world.write("keyfence.bash", world.keyfence(&["completions", "bash"]).ok());
    let complete = |words: &str| {
        world.sh(&format!(
            r#". ./keyfence.bash; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _keyfence keyfence "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo "${{COMPREPLY[*]}}""#
        ))
    };
    assert_eq!(complete("keyfence compl"), "completions\n");
    assert_eq!(complete("keyfence completions z"), "zsh\n");
}

#[test]
fn every_shell_gets_a_script_and_an_unknown_one_gets_the_list() {
    let world = crate::world();
    let refusal = world.keyfence(&["completions", "csh"]);
    assert_eq!(refusal.code, Some(2));
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(world.keyfence(&["completions", shell]).ok().contains("config"), "{shell}");
        assert!(refusal.stderr.contains(shell));
    }
}
