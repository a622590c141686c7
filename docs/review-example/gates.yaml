gates:
  - name: ready
    when: {field: state, becomes: [planned]}
    producedBy: planner
    require:
      - {field: criteria, minItems: 2, message: give two acceptance criteria}
      - {field: outcome, present: true}
    judge:
      rubric: planning
      cases: plans
      alwaysEscalate: {risk: [billing, auth]}
