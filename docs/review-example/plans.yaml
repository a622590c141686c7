- name: measurable
  record: {outcome: Quicker search, criteria: [p95 is under 200 ms, results are unchanged]}
  verdict: pass
- name: taste
  record: {outcome: A better editor, criteria: [typing feels smooth, undo restores the text]}
  verdict: return
  reasonCode: untestable-criteria
  tags: [vague]
