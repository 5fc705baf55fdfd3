name: bench
max_steps: 30
initial_step: implement
steps:
  - name: implement
    edit: true
    instruction: Implement the task. SIMULATED-ROLE=builder
    rules:
      - { condition: Done, next: spec }
  - name: spec
    edit: false
    instruction: Review the change against the task. SIMULATED-ROLE=spec
    rules:
      - { condition: Approved, next: quality }
      - { condition: Rejected, next: implement }
  - name: quality
    edit: false
    instruction: Review the quality of the change. SIMULATED-ROLE=quality
    rules:
      - { condition: Approved, next: COMPLETE }
      - { condition: Rejected, next: implement }
