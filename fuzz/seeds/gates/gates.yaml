# A record may be planned once it says what it is for.
gates:
  - name: ready
    when: &planned
      field: state
      becomes: [planned, "in review"]
    producedBy: planner
    require:
      - field: outcome.text
        present: true
        message: >
          Say what it is for.
      - { field: steps, minItems: 2 }
      - field: size
        oneOf: [s, m, 3]
    judge:
      rubric: planning
      cases: planning
      sampleRate: 0.5
      escalateBelow: 0.6
  - name: again
    when: *planned
    producedBy: 'planner'
    require: [{ field: owner, present: true }]
