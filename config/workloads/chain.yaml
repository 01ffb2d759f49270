# The workloads that `rewind-bench generate --chain` mixes. docs/reference/workloads.md explains
# the format. Released code and order must not change, since results are compared by block number.
workloads:
  - name: transfer/same_account
    transfers: same_account
  - name: transfer/new_accounts
    transfers: new_accounts
  - name: token/transfer
    existing: slots
    body: |
      # It hashes a holder's key, changes a balance, and logs that.
      DUP1 0 MSTORE 64 0 KECCAK256 POP
      DUP1 SLOAD 1 ADD DUP2 SSTORE
      DUP1 CALLER DUP5 32 0 LOG3
  - name: sload/cold
    existing: slots
    body: DUP1 SLOAD REQUIRE
  - name: sstore/new
    body: 1 DUP2 SSTORE
  - name: account/balance_cold
    existing: accounts
    body: DUP1 BALANCE REQUIRE
  - name: arithmetic/mixed
    body: DUP2 DUP4 DUP1 MULMOD DUP3 ADD DUP2 DIV 0 MSTORE
  - name: keccak/64_bytes
    setup: DUP1 0 MSTORE
    body: 64 0 KECCAK256 0 MSTORE
  - name: call/call
    body: 0 0 0 0 0 ADDRESS GAS CALL REQUIRE
  - name: precompile/ecrecover
    setup: |
      # v is 27, r is the x of the curve's generator, and s is the large operand.
      27 32 MSTORE
      0x79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798 64 MSTORE
      DUP3 96 MSTORE
    body: |
      DUP1 0 MSTORE
      32 128 128 0 1 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
  - name: create/create
    setup: |
      # These four bytes deploy 32 zero bytes: PUSH1 32, PUSH0, RETURN.
      0x60205ff3 0 MSTORE
    body: 4 28 0 CREATE REQUIRE
