# shellcheck shell=sh

# need COMMAND PACKAGE: installs the package if the command is missing.
need() {
    if command -v "$1" >/dev/null; then
        return
    elif command -v brew >/dev/null; then
        brew install "$2"
    elif command -v apt-get >/dev/null && [ "$(id -u)" = 0 ]; then
        apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$2"
    else
        echo "$1 is needed; install the package $2 and try again" >&2
        return 1
    fi
}
