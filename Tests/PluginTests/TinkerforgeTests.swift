import Bluetooth
import HubCore
import Testing

@testable import Drivers

/// The bytes are those of Tinkerforge's own bindings and of its protocol's documentation, but for sequence numbers.
@Suite struct TinkerforgeTests {
    private func bytes(_ hex: String) -> [UInt8] { [UInt8](hex: hex) ?? [] }

    private func identity(_ kind: String) -> [UInt8] {
        bytes("38aa0000 21 ff 28 00 64586a0000000000 36717a527a630000 61 010000 020003 \(kind)")
    }

    private func relay(secret: String? = nil) -> QuadRelay {
        QuadRelay(uid: 43576, channel: 2, secret: secret, clientNonce: bytes("dc42574d"))
    }

    @Test(
        arguments: [("b1Q", 33688), ("dXj", 43576), ("Gr4", 136_013), ("0Il", nil), ("", nil), ("ZZZZZZZZZZZZZ", nil)]
            as [(String, UInt32?)])
    func aUIDIsBase58(text: String, uid: UInt32?) { #expect(QuadRelay.uid(from: text) == uid) }

    @Test(arguments: [("e100", "10 03 38 00 0400 0400 f4010000"), ("3608", "0e 03 38 00 02 01 f4010000")])
    func eachModelGetsItsOwnMonoflopAndOnlyOnceItIsKnown(kind: String, monoflop: String) throws {
        var relay = relay()
        relay.pulse(for: .milliseconds(500))
        #expect(exchange(&relay.outgoing, with: []) == bytes("00000000 08 fe 10 00  38aa0000 08 ff 28 00"))
        for byte in identity(kind) { try relay.take([byte]) }
        relay.pulse(for: .milliseconds(500))
        #expect(relay.outgoing == bytes("38aa0000 \(monoflop)"))
        #expect(throws: Failure("it refuses function 3 with error 1")) { try relay.take(bytes("38aa0000 08 03 38 40")) }
    }

    @Test func itAuthenticatesAsThePublishedSampleDoes() throws {
        var relay = relay(secret: "My Authentication Secret!")
        #expect(exchange(&relay.outgoing, with: []) == bytes("01000000 08 01 18 00"))
        try relay.take(bytes("01000000 0c 01 18 00 50c029d1"))
        #expect(relay.outgoing == bytes("01000000 20 02 28 00 dc42574d 613d62ec246eebe308f79560560da7ee29064001"))
        #expect(relay.silence(wasClosed: true) == Failure("the Brick Daemon refuses the secret"))
    }

    @Test func eachMistakeHasItsOwnMessage() throws {
        var (wrongKind, wrongPort, wrongUID) = (relay(), relay(), relay())
        #expect(throws: Failure("that UID is a device of kind 21, not an Industrial Quad Relay")) {
            try wrongKind.take(identity("1500"))
        }
        #expect(throws: Failure("what answers there is no Brick Daemon. Check the port")) {
            try wrongPort.take(Array("\0\0\0\0\0HTTP".utf8))
        }
        try wrongUID.take(bytes("4d130200 22 fd 00 00 4772340000000000 36717a527a630000 61 010000 020003 3608 00"))
        #expect(wrongUID.silence(wasClosed: false) == Failure("no device there answers to that UID. Relays there: Gr4"))
    }

    @Test func garbledBytesNeverCrashOrSwitch() {
        var chance = SeededGenerator(seed: 6)
        for _ in 1...10_000 {
            var (relay, packet) = (relay(), identity("e100"))
            relay.outgoing = []
            for _ in 1...2 {
                packet[.random(in: packet.indices, using: &chance)] = .random(in: 0...255, using: &chance)
            }
            try? relay.take(Array(packet.prefix(.random(in: 0...40, using: &chance))) + packet)
            #expect(relay.outgoing == [])
        }
    }
}
