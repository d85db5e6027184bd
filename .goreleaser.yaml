# `make dist` runs this; see docs/install.md.
version: 2
project_name: agent-heartbeat

# Man pages and completions come from running the programs, under each pair of names.
before:
  hooks:
    - make install PREFIX=bin/archive PROGRAM_PREFIX=
    - make install PREFIX=bin/package PROGRAM_PREFIX=agent-

builds:
  - &build
    id: heartbeat
    main: ./cmd/heartbeat
    binary: bin/heartbeat
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X {{ .ModulePath }}/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - { <<: *build, id: watchdog, main: ./cmd/watchdog, binary: bin/watchdog }
  # The same programs for the packages. Debian has a watchdog and a heartbeat already.
  - { <<: *build, id: agent-heartbeat, binary: agent-heartbeat, goos: [linux] }
  - { <<: *build, id: agent-watchdog, main: ./cmd/watchdog, binary: agent-watchdog, goos: [linux] }

# An archive is laid out as a prefix, so that it can be unpacked into ~/.local.
archives:
  - ids: [heartbeat, watchdog]
    wrap_in_directory: true
    files:
      - { src: bin/archive/share, dst: share }
      - { src: LICENSE, dst: share/doc/agent-heartbeat/LICENSE }
      - { src: docs, dst: share/doc/agent-heartbeat }

# No units are shipped: `agent-watchdog install` writes them for one user's home folder.
nfpms:
  - ids: [agent-heartbeat, agent-watchdog]
    formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: the heartbeat authors
    license: MIT
    section: utils
    mtime: "{{ .CommitDate }}"
    description: |-
      heartbeat and liveness watchdog for long-running AI agents
      agent-heartbeat keeps an agent's conversation awake. agent-watchdog proves
      that the beats arrive, and acts when they do not.
    suggests: [tmux]
    contents:
      - { src: bin/package/share/man/man1/*, dst: /usr/share/man/man1/ }
      - { src: bin/package/share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/ }
      - { src: bin/package/share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/ }
      - { src: bin/package/share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb }
      - { src: bin/package/share/zsh/site-functions/*, dst: /usr/share/zsh/site-functions/, packager: rpm }
      - { src: docs, dst: /usr/share/doc/agent-heartbeat, type: tree }
      - { src: LICENSE, dst: /usr/share/doc/agent-heartbeat/copyright }

# A formula and not a cask, because Homebrew quarantines what a cask downloads, and nothing here is signed.
# It is only written to dist/. RELEASE_URL is the folder from which the archives will be served.
brews:
  - description: Heartbeat and liveness watchdog for long-running AI agents
    license: MIT
    repository: {owner: none, name: homebrew-tap} # without one, no formula is written
    skip_upload: true
    url_template: '{{ envOrDefault "RELEASE_URL" (printf "file://%s/dist" .Env.PWD) }}/{{ .ArtifactName }}'
    install: prefix.install "bin", "share"
    caveats: |
      Add an agent with `heartbeat add NAME`, then run `watchdog install`.
      Run `watchdog install` again after each upgrade, and `watchdog doctor --live` to try it all.
    test: system bin/"watchdog", "--version"

# The time makes a later snapshot an upgrade of an earlier one.
snapshot:
  version_template: '{{ incpatch .Version }}-dev.{{ .CommitTimestamp }}.g{{ .ShortCommit }}'
