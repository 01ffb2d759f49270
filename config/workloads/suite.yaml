# The workloads of `rewind-bench generate`. docs/reference/workloads.md explains the format.
#
# Released names, code and order must not change, since results are compared by test name.
# Every start of the list has as many kinds of work as it can.
# Clients cache what precompiles return, so every precompile's input depends on the counter.
# A contract that is called without data returns at once, so the calls go to ADDRESS.
workloads:
  - name: sstore/cold
    existing: slots
    body: 2 DUP2 SSTORE
    target: SSTORE
    gas: 5000
    gas_from: {amsterdam: 12100}
  - name: arithmetic/mulmod
    body: DUP2 DUP4 DUP1 MULMOD POP
    target: MULMOD
  - name: precompile/sha256
    body: |
      DUP1 0 MSTORE
      32 32 1024 0 2 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: SHA2-256
    gas: 544
  - name: transfer/new_accounts
    transfers: new_accounts
  - name: memory/mstore
    body: DUP3 0 MSTORE
    target: MSTORE
  - name: create/create
    stateful: true
    setup: |
      # These four bytes deploy 32 zero bytes: PUSH1 32, PUSH0, RETURN.
      0x60205ff3 0 MSTORE
    body: 4 28 0 CREATE REQUIRE
    target: CREATE
    gas: 38402
    gas_from: {amsterdam: 244568}
  - name: keccak/32_bytes
    setup: DUP1 0 MSTORE
    body: 32 0 KECCAK256 0 MSTORE
    target: KECCAK256
    gas: 36
  - name: call/call
    body: 0 0 0 0 0 ADDRESS GAS CALL REQUIRE
    target: CALL
    gas: 100
  - name: sload/cold
    existing: slots
    body: DUP1 SLOAD REQUIRE
    target: SLOAD
    gas: 2100
  - name: account/new
    stateful: true
    body: 0 0 0 0 1 DUP6 0 CALL REQUIRE
    target: CALL
    gas: 34300
    gas_from: {amsterdam: 195600}
  - name: stack/push0
    body: 0 POP
    target: PUSH0
  - name: bitwise/shl
    body: DUP3 77 SHL POP
    target: SHL
  - name: context/caller
    body: CALLER POP
    target: CALLER
  - name: control/jump
    body: PC 5 ADD JUMP JUMPDEST
    target: JUMP
  - name: transient/tstore
    body: DUP1 DUP1 TSTORE
    target: TSTORE
  - name: log/log4
    body: DUP1 DUP1 DUP1 DUP1 256 0 LOG4
    target: LOG4
    gas: 3923
  - name: sstore/new
    stateful: true
    body: 1 DUP2 SSTORE
    target: SSTORE
    gas: 22100
    gas_from: {amsterdam: 110020}
  - name: precompile/ecrecover
    setup: |
      # v is 27, r is the x of the curve's generator, and s is the large operand.
      27 32 MSTORE
      0x79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798 64 MSTORE
      DUP3 96 MSTORE
    body: |
      DUP1 0 MSTORE
      32 128 128 0 1 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: ECRECOVER
    gas: 3100
  - name: arithmetic/add
    body: DUP3 DUP3 ADD POP
    target: ADD
  - name: memory/mcopy
    body: 1024 0 512 MCOPY
    target: MCOPY
    gas: 99
  - name: account/balance_cold
    existing: accounts
    body: DUP1 BALANCE REQUIRE
    target: BALANCE
    gas: 2600
    gas_from: {amsterdam: 3000}
  - name: call/delegatecall
    body: 0 0 0 0 ADDRESS GAS DELEGATECALL REQUIRE
    target: DELEGATECALL
    gas: 100
  - name: keccak/1024_bytes
    setup: DUP1 0 MSTORE
    body: 1024 0 KECCAK256 0 MSTORE
    target: KECCAK256
    gas: 222
  - name: transfer/same_account
    transfers: same_account
  - name: create/create2
    stateful: true
    setup: |
      # These four bytes deploy 32 zero bytes: PUSH1 32, PUSH0, RETURN.
      0x60205ff3 0 MSTORE
    body: DUP1 4 28 0 CREATE2 REQUIRE
    target: CREATE2
    gas: 38408
    gas_from: {amsterdam: 244574}
  - name: precompile/modexp
    setup: |
      # The three lengths are 32, and the exponent and the modulus have 256 bits.
      32 0 MSTORE 32 32 MSTORE 32 64 MSTORE DUP3 128 MSTORE DUP3 160 MSTORE
    body: |
      DUP1 96 MSTORE
      32 192 192 0 5 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: MODEXP
    gas: 1460
    gas_from: {osaka: 4180}
  - name: arithmetic/div
    body: DUP2 DUP4 DIV POP
    target: DIV
  - name: stack/swap
    body: SWAP2 SWAP2
    target: SWAP2
  - name: context/blockhash
    body: 1 BLOCKHASH REQUIRE
    target: BLOCKHASH
  - name: sload/absent
    stateful: true
    body: DUP1 SLOAD ISZERO REQUIRE
    target: SLOAD
    gas: 2100
  - name: precompile/bn254_pairing
    setup: |
      # The generator (1, 2) goes to 64, and the counter's multiple of it to 0.
      1 0 MSTORE 2 32 MSTORE DUP1 64 MSTORE
      64 0 96 0 7 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
      1 64 MSTORE 2 96 MSTORE
    body: |
      # The first point steps on by the generator, and is then paired with G2's.
      1 64 MSTORE 2 96 MSTORE
      64 0 128 0 6 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
      0x198e9393920d483a7260bfb731fb5d25f1aa493335a9e71297e485b7aef312c2 64 MSTORE
      0x1800deef121f1e76426a00665e5c4479674322d4f75edadd46debd5cd992f6ed 96 MSTORE
      0x090689d0585ff075ec9e99ad690c3395bc4b313370b38ef355acdadcd122975b 128 MSTORE
      0x12c85ea5db8c6deb4aab71808dcb408fe3d1e7690c43d37b4ce6cc0166fa7daa 160 MSTORE
      32 192 192 0 8 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: BN128_PAIRING
    gas: 79100
  - name: arithmetic/exp
    body: DUP3 DUP1 EXP POP
    target: EXP
    gas: 1610
  - name: bitwise/logic
    body: DUP3 DUP3 AND DUP4 OR DUP3 XOR NOT POP
  - name: memory/mload
    body: 0 MLOAD POP
    target: MLOAD
  - name: precompile/blake2f
    setup: |
      # The input's first four bytes ask for 1024 rounds.
      1024 224 SHL 0 MSTORE
    body: |
      DUP1 68 MSTORE
      64 224 213 0 9 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: BLAKE2F
    gas: 1124
  - name: control/jumpdest
    body: JUMPDEST
    target: JUMPDEST
  - name: sstore/warm
    stateful: true
    body: DUP1 0 SSTORE
    target: SSTORE
    gas: 100
  - name: arithmetic/mul
    body: DUP3 DUP1 MUL POP
    target: MUL
  - name: precompile/bn254_mul
    setup: 1 0 MSTORE 2 32 MSTORE
    body: |
      DUP1 DUP4 XOR 64 MSTORE
      64 96 96 0 7 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: BN128_MUL
    gas: 6100
  - name: call/staticcall
    body: 0 0 0 0 ADDRESS GAS STATICCALL REQUIRE
    target: STATICCALL
    gas: 100
  - name: account/codehash_absent
    stateful: true
    body: DUP1 EXTCODEHASH ISZERO REQUIRE
    target: EXTCODEHASH
    gas: 2600
    gas_from: {amsterdam: 3000}
  - name: precompile/ripemd160
    body: |
      DUP1 0 MSTORE
      32 32 1024 0 3 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: RIPEMD-160
    gas: 4540
  - name: arithmetic/sdiv
    body: DUP2 DUP4 SDIV POP
    target: SDIV
  - name: context/calldataload
    body: 0 CALLDATALOAD POP
    target: CALLDATALOAD
  - name: precompile/bls12_g1add
    setup: |
      # The two points are mapped from the field elements 0 and the counter.
      128 128 64 0 16 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
      DUP1 32 MSTORE
      128 0 64 0 16 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    body: 128 0 256 0 11 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: BLS12_G1ADD
    gas: 475
  - name: transient/tload
    setup: 1 0 TSTORE
    body: 0 TLOAD REQUIRE
    target: TLOAD
  - name: arithmetic/addmod
    body: DUP2 DUP4 DUP1 ADDMOD POP
    target: ADDMOD
  - name: precompile/identity
    body: |
      DUP1 0 MSTORE
      1024 1024 1024 0 4 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: IDENTITY
    gas: 211
  - name: bitwise/compare
    body: DUP3 DUP3 LT DUP4 SLT DUP3 EQ POP
  - name: sload/warm
    stateful: true
    setup: 1 0 SSTORE
    body: 0 SLOAD REQUIRE
    target: SLOAD
    gas: 100
  - name: precompile/bn254_add
    setup: |
      # The generator (1, 2) goes to 64, and the counter's multiple of it to 0.
      1 0 MSTORE 2 32 MSTORE DUP1 64 MSTORE
      64 0 96 0 7 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
      1 64 MSTORE 2 96 MSTORE
    body: 64 0 128 0 6 GAS STATICCALL REQUIRE RETURNDATASIZE REQUIRE
    target: BN128_ADD
    gas: 250
  - name: memory/codecopy
    body: 256 0 0 CODECOPY
    target: CODECOPY
    gas: 27
  - name: arithmetic/mod
    body: DUP2 DUP4 MOD POP
    target: MOD
  - name: stack/push32
    body: 0x0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef POP
    target: PUSH32
  - name: context/selfbalance
    body: SELFBALANCE POP
    target: SELFBALANCE
