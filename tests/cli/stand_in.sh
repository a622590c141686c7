# Plays Claude Code or Codex. Its Nth start records its arguments in ~/ENGINE.N.args, and then
# does what ~/ENGINE.N says, or else ~/ENGINE, with the verbs below.

engine=${0##*/}

# Codex's server keeps the seed for the interface, which starts next.
if [ "$1" = app-server ]; then
    for method in initialize thread/start thread/resume thread/inject_items; do
        echo '{"id":"'$method'","result":{"thread":{"id":"T"}}}'
    done
    tail -n 1 | sed 's/.*"text":"//; s/","type":"input_text".*//; s/\\"/"/g' > ~/injected
    exit
fi

echo "$engine" >> ~/starts
start=$(grep -c "$engine" ~/starts)
me=~/$engine.$start
printf '%s\n' "$@" > "$me.args"
session=01900000-0000-7000-8000-00000000000$(grep -c '' ~/starts)
tokens=100

# Exits if an earlier engine is still at work.
[ -e ~/pid ] && kill -0 "$(cat ~/pid)" 2> /dev/null && exit 99
echo $$ > ~/pid

quoted() { printf '"%s"' "$(printf '%s\n' "$1" | sed 's/[\\"]/\\&/g; $!s/$/\\n/' | tr -d '\n')"; }

# Appends a record. Every one has a later time than the last.
record() {
    echo >> ~/clock
    now=$(grep -c '' ~/clock)
    time=$(printf '"timestamp":"2026-03-02T10:00:00.%06dZ"' "$now")
    if [ "$engine" = claude ]; then
        file=~/.claude/projects/$(pwd | sed 's/[^A-Za-z0-9]/-/g')/$session.jsonl
        mkdir -p "${file%/*}"
        printf '{%s,"uuid":"u%s","cwd":"%s",%s}\n' "$time" "$now" "$PWD" "$1" >> "$file"
    else
        file=~/.codex/sessions/rollout-2026-03-02T10-00-00-$session.jsonl
        mkdir -p "${file%/*}"
        meta="\"type\":\"session_meta\",\"payload\":{\"id\":\"$session\",\"cwd\":\"$PWD\"}"
        [ -e "$file" ] || printf '{%s,%s}\n' "$time" "$meta" > "$file"
        printf '{%s,"type":"event_msg","payload":{%s}}\n' "$time" "$1" >> "$file"
    fi
}

either() { if [ "$engine" = claude ]; then record "$1"; else record "$2"; fi; }
response() {
    usage='"usage":{"input_tokens":'$tokens'}'
    printf '"type":"assistant","message":{"content":[%s],%s}' "$1" "$usage"
}

hear() {
    text=$(quoted "$1")
    either '"type":"user","message":{"content":'"$text"'}' '"type":"user_message","message":'"$text"
}
say() {
    text=$(quoted "$1")
    either "$(response '{"type":"text","text":'"$text"'}')" '"type":"agent_message","message":'"$text"
}
# Its limit lifts at this second of the epoch, if one is given.
limit() {
    either '"type":"assistant","isApiErrorMessage":true,"error":"rate_limit","quotaLimits":{"resetsAt":'"${1:-null}"'},"message":{"content":"Out."}' \
        '"type":"error","codex_error_info":"usage_limit_exceeded","message":"Out."'
}
# Only Claude Code's stand-in uses tools.
call() { record "$(response '{"type":"tool_use","id":"c","name":"Bash","input":{"command":"make"}}')"; }
result() { record '"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"built"}]}'; }

# Takes its first message from stdin, or in Codex's interface from its server.
prompt() {
    if [ -t 0 ]; then printf '%b' "$(cat ~/injected)" > "$me.prompt"; else cat > "$me.prompt"; fi
    hear "$(cat "$me.prompt")"
}
idle() { touch ~/idle; sleep 120 & wait; exit 98; }
# Waits until noloss has imported some text.
await() { until "$NOLOSS" export | grep -q "$1"; do sleep 0.1; done; }

if [ -e "$me" ]; then . "$me"; else . ~/"$engine"; fi
