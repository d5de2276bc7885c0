- id: keyfence
  name: keyfence
  description: Stops a commit that holds a credential.
  entry: scripts/keyfence scan --staged
  language: script
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0
