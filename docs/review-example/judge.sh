# Stands in for a model, so that the example runs offline: it returns any record that says "feels".
if sed 's/.*"record"://' | grep -q feels; then
    echo '{"verdict": "return", "confidence": 0.9, "reasonCode": "untestable-criteria",
           "example": "feels", "note": "Say how fast, in numbers."}'
else
    echo '{"verdict": "pass", "confidence": 0.9}'
fi
