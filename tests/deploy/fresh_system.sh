# shellcheck shell=bash
# Makes a Debian 12 in build/debian, and runs commands in it. Variables that name proxies, package
# indexes and certificates are passed on, with this machine's settings for apt, pip and npm.

root=$PWD/build/debian

# In a mount namespace of its own, so that nothing stays mounted.
inside() {
    local settings
    mapfile -t settings < <(env | grep -iE '^(\w*_proxy|pip_\w+|npm_config_\w+|\w*(ca_bundle|ca_certs|cert_file))=')
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; exec chroot "$0" "$@"' \
        "$root" env -i HOME=/root PATH=/usr/sbin:/usr/bin "${settings[@]}" sh -exc "$1"
}

# new_system PACKAGE [MIRROR]
new_system() {
    local file
    command -v debootstrap >/dev/null || apt-get install --yes debootstrap
    rm -rf --one-file-system "$root"
    mkdir -p build
    debootstrap --variant=minbase --include="$1,ca-certificates" bookworm "$root" "${@:2}" >/dev/null
    for file in /etc/hosts /etc/pip.conf /root/.npmrc /root/.config/pip/pip.conf /usr/local/share/ca-certificates/*; do
        [[ ! -f $file ]] || cp --parents --dereference "$file" "$root"
    done
    inside update-ca-certificates
}
