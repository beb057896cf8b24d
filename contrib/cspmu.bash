# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for cspmu. Commands and options come from --help, PMUs and events from "cspmu list", and
# metrics from "cspmu stat --explain", so that none of them is written down twice.
#
# The helpers print one candidate a line, and see these variables of _cspmu: program, command, help,
# words (those before the cursor's) and cur.

_cspmu_commands() {
	"$program" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'
}

# The part of the help that defines options, without the words that describe them.
_cspmu_definitions() {
	grep -E '^ +-' <<<"$help" |
		grep -oE '(^| )  (-[A-Za-z], )?--[a-z-]+(, --[a-z-]+)*( [A-Z][^ ]*)?'
}

# What the help calls an option's value, such as FILE; nothing if it takes none.
_cspmu_value_name() {
	[[ $1 =~ ^--?[A-Za-z][a-z-]*$ ]] || return 0
	{
		_cspmu_definitions
		echo "${help%%$'\n'*}"
	} | sed -nE "s/.*[[ ]$1(, [a-z-]+)* ([A-Z]+).*/\2/p;T;q"
}

# The --board or --sysfs that was typed, for asking about the same machine.
_cspmu_ask() {
	local source=() i
	for ((i = 2; i < ${#words[@]}; i++)); do
		case ${words[i]} in
		--board=* | --sysfs=*) source=("${words[i]}") ;;
		--board | --sysfs) source=("${words[@]:i:2}") ;;
		esac
	done
	"$program" "$@" "${source[@]}" --json 2>/dev/null
}

_cspmu_member() {
	grep -oE "\"($1)\":\"[^\"]*\"" | cut -d '"' -f 4
}

# Each name, and each family without its numbers.
_cspmu_pmus() {
	_cspmu_ask list | _cspmu_member 'pmu|alias' | sed -E 'p;s/(_[0-9]+_rc)?_[0-9]+$//'
}

# An event is PMU/TERM,TERM/, perhaps after others and in a group.
_cspmu_events() {
	local pattern='^(([^/]*/[^/]*/)*([^/]*[{,])?)([^/{,]*)(/([^/]*,)?[^/,]*)?$'
	[[ $cur =~ $pattern ]] || return 0
	local before=${BASH_REMATCH[1]} pmu=${BASH_REMATCH[4]} terms=${BASH_REMATCH[6]} name list
	if [ -z "${BASH_REMATCH[5]}" ]; then
		while read -r name; do echo "$before$name/"; done < <(_cspmu_pmus)
		return
	fi
	list=$(_cspmu_ask list "$pmu")
	while read -r name; do echo "$before$pmu/$terms$name"; done < <(
		grep -oE '"name":"[^"]*","bits"' <<<"$list" | _cspmu_member name | sed 's/$/=/'
		grep -oE '"name":"[^"]*","terms"' <<<"$list" | _cspmu_member name
	)
}

_cspmu_devices() {
	local path
	for path in /sys/bus/pci/devices/* /sys/class/{block,net,nvme,infiniband,drm}/*; do
		[[ $path != /sys/class/* || -e $path/device ]] && [ -e "$path" ] && echo "${path##*/}"
	done
}

# The choices that the help lists after an option, as in "for grace, tegra410 or ampere".
_cspmu_choices() {
	sed -nE "s/.* $1 [A-Z][^ ]* .*(for|for each|by|:) (([a-z0-9]+, )+[a-z0-9]+ or [a-z0-9]+)$/\2/p" \
		<<<"$help" | sed -E 's/, | or /\n/g'
}

# Continue a list that commas separate.
_cspmu_after_comma() {
	local name
	while read -r name; do echo "${cur%"${cur##*,}"}$name"; done
}

_cspmu_values() {
	case $command:$1:$2 in
	*:FILE | *:PROGRAM) compgen -f -- "$cur" ;;
	*:DIR) compgen -d -- "$cur" ;;
	*:DEVICE) _cspmu_devices ;;
	*:EVENT) _cspmu_events ;;
	*:--metric:* | *:-M:*) _cspmu_ask stat --explain | _cspmu_member metric | _cspmu_after_comma ;;
	report:--sort:* | report:-s:*)
		sed '1,/^Keys/d;/^$/,$d' <<<"$help" | grep -oE '[a-z_]+' | _cspmu_after_comma
		;;
	*) _cspmu_choices "$1" | _cspmu_after_comma ;;
	esac
}

_cspmu_arguments() {
	local usage=${help%%$'\n'*}
	case $usage in
	*TARGET*) sed -n '/^Targets/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p' <<<"$help" ;;
	*'|'*) grep -oE '\[[a-z]+(\|[a-z]+)+' <<<"$usage" | grep -oE '[a-z]+' ;;
	*EVENT*) _cspmu_events ;;
	*PMU*) _cspmu_pmus ;;
	*DEVICE*) _cspmu_devices ;;
	*) _cspmu_definitions | grep -oE -e '--[a-z-]+' ;;
	esac
}

_cspmu_candidates() {
	local previous=${words[-1]} help value
	if [ ${#words[@]} -eq 1 ] || [ "$command" = help ]; then
		_cspmu_commands
		[ "$command" = help ] || printf '%s\n' help --help --version
	elif [ "$previous" = -- ]; then
		compgen -c -- "$cur"
	elif [[ " ${words[*]} " == *' -- '* ]]; then
		compgen -f -- "$cur"
	elif help=$("$program" "$command" --help 2>/dev/null); then
		value=$(_cspmu_value_name "$previous")
		if [ -n "$value" ]; then
			_cspmu_values "$previous" "$value"
		elif [[ $cur == -* ]]; then
			_cspmu_definitions | grep -oE -e '--[a-z-]+'
		else
			_cspmu_arguments
		fi
	fi
}

_cspmu() {
	# Split the line afresh: bash also breaks words at ":" and "=", which addresses and terms hold.
	local line=${COMP_LINE:0:COMP_POINT} words cur='' program=${1/#\~/$HOME} command kept name
	read -ra words <<<"$line"
	if [[ $line != *[[:space:]] ]]; then
		cur=${words[-1]}
		unset 'words[-1]'
	fi
	command=${words[1]-}
	if [[ $cur == --*=* ]]; then
		words+=("${cur%%=*}")
		cur=${cur#*=}
	fi
	cur=${cur#[\"\']}
	# Bash replaces only its own last word, $2.
	kept=${cur%"$2"}

	COMPREPLY=()
	while IFS= read -r name; do
		[[ $name != "$cur"* ]] || COMPREPLY+=("${name#"$kept"}")
	done < <(_cspmu_candidates | sort -u)
	if [[ $cur != -* && ${#COMPREPLY[@]} -gt 0 && -e ${COMPREPLY[0]/#\~/$HOME} ]]; then
		compopt -o filenames 2>/dev/null
	elif [[ $kept${COMPREPLY[0]-} == */* ]]; then
		compopt -o nospace 2>/dev/null
	fi
	return 0
}

complete -F _cspmu cspmu
