# Known drift in the docs. A row turns red when its drift is gone; delete it then.
ceiling: 11
claims:
  # at line 10 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: body-mismatch
    command: f73a46c958138-200
    since: 2027-01-02
  # at line 18 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: unexpected-status
    command: fccec5d5f76dc-404
    since: 2027-01-02
  # at line 19 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: unexpected-status
    command: fccec5d5f76dc-404
    since: 2027-01-02
  # at line 20 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: unexpected-status
    command: fdd35fb00aedf-401
    since: 2027-01-02
  # at line 21 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: undefined-variable
    command: f2cbc6682cf58
    since: 2027-01-02
  # at line 22 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: ambiguous-host
    command: fa191aba99560
    since: 2027-01-02
  # at line 23 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: foreign
    command: fff436bad343c
    since: 2027-01-02
  # at line 24 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: missing-file
    command: f8f36ebdd73c3
    since: 2027-01-02
  # at line 28 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: body-mismatch
    command: f063ef8705d68-200
    since: 2027-01-02
  # at line 39 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: status-mismatch
    command: fb56baa590a4b-410
    since: 2027-01-02
  # at line 3 when it was recorded
  - id: GAP-1
    doc: docs/api.md
    board: pending
    code: broken-anchor
    command: fd827d429fac7
    since: 2027-01-02
