import Testing

@testable import HubCore

/// The bytes are laid out as chapter 3 of the MQTT 5 standard has them. Tests/Live tries the same code on Mosquitto.
@Suite struct PacketTests {
    private func heard(_ bytes: [UInt8], inPiecesOf size: Int, lists: Set<String> = []) throws -> [String] {
        let large = LargeTopics()
        for topic in lists { large.count(1, on: topic) }
        var reader = PacketReader(isVersion5: true, largeTopics: large)
        var lines: [String] = []
        for start in stride(from: 0, to: bytes.count, by: size) {
            try bytes[start..<min(start + size, bytes.count)].withUnsafeBytes {
                try reader.take($0) { incoming in
                    guard case .message(let message, let identifier) = incoming else {
                        return lines.append("\(incoming)")
                    }
                    let payload = message.payload.count > 9 ? "\(message.payload.count) bytes" : message.text
                    lines.append(
                        "\(message.topic) \(payload) \(message.isRetained) \(identifier ?? 0) \(message.extras.correlation ?? [])"
                    )
                }
            }
        }
        return lines
    }

    private func written(_ fill: (inout PacketWriter) -> Void) -> [UInt8] {
        var writer = PacketWriter(isVersion5: true)
        fill(&writer)
        var bytes: [UInt8] = []
        var takesSome = true
        while !writer.isEmpty {
            // The socket takes a part, and then nothing for a while.
            writer.drain {
                takesSome.toggle()
                let part = $0.prefix(takesSome ? max(3, $0.count / 3) : 0)
                bytes += part
                return part.count
            }
        }
        return bytes
    }

    @Test(arguments: [1, 2, 5, 100])
    func packetsAreTheSameHoweverTheyAreCut(size: Int) throws {
        let user: [UInt8] = [38, 0, 1, 107, 0, 1, 118]
        let publish: [UInt8] =
            [0x33, 29, 0, 1, 97, 1, 2, 21, 11, 0x81, 1, 11, 3] + user + [2, 0, 0, 0, 9, 9, 0, 1, 7, 111, 110]
        let others: [UInt8] = [0xD0, 0, 0x40, 2, 0, 5, 0x40, 3, 0, 6, 0x10, 0x90, 4, 0, 7, 0, 0x87, 0xE0, 1, 0x8E]
        #expect(
            try heard(publish + others, inPiecesOf: size) == [
                "confirmationDue(258)", "a on true 129 [7]", "a on true 3 [7]", "pong", "confirmed(5, reason: 0)",
                "confirmed(6, reason: 16)", "subscribed(7, reason: 135)", "goodbye(reason: 142)",
            ])
    }

    @Test func whatIsWrittenIsLaidOutAsTheStandardSays() {
        var message = Message("a", "on".utf8)
        message.extras.correlation = [7]
        let bytes = written {
            $0.publish(message, id: 258, isRetained: true)
            $0.subscribe(.init(filter: "b", identifier: 129, keepsRetainFlag: true), id: 3)
            $0.unsubscribe("b", id: 4)
        }
        let expected: [[UInt8]] = [
            [0x33, 12, 0, 1, 97, 1, 2, 4, 9, 0, 1, 7, 111, 110], [0x82, 10, 0, 3, 3, 11, 0x81, 1, 0, 1, 98, 13],
            [0xA2, 6, 0, 4, 0, 0, 1, 98],
        ]
        #expect(bytes == Array(expected.joined()))
    }

    @Test func aHugePayloadIsCutAndWhatFollowsIsStillRead() throws {
        let bytes = written { writer in
            for (topic, size) in [("a", 5_000_000), ("list", 70_000), ("list", 5_000_000), ("b", 0)] {
                writer.publish(Message(topic, [UInt8](repeating: 0, count: size)), id: nil, isRetained: false)
            }
        }
        #expect(
            try heard(bytes, inPiecesOf: 16384, lists: ["list"]) == [
                "a 65537 bytes false 0 []", "list 70000 bytes false 0 []", "list 4194305 bytes false 0 []",
                "b  false 0 []",
            ])
    }

    @Test(
        arguments: [[0x30, 0xFF, 0xFF, 0xFF, 0xFF, 1], [0x30, 2, 0, 9], [0x30, 4, 0, 1, 97, 5], [0x40, 1, 0]]
            as [[UInt8]])
    func aMalformedPacketEndsTheConnection(bytes: [UInt8]) {
        #expect(throws: Failure("it sent a malformed packet")) { try heard(bytes, inPiecesOf: 3) }
    }

    @Test func noDamageMakesTheReaderTrap() {
        var chance = SeededGenerator(seed: 1)
        var message = Message("a/b", "payload".utf8)
        message.extras.correlation = [1, 2]
        let whole =
            written { $0.publish(message, id: 7, isRetained: false) } + [0x90, 4, 0, 7, 0, 1, 0x40, 3, 0, 6, 0x10]
        let refused = (0..<5000).count { _ in
            var bytes = whole
            for _ in 0..<2 { bytes[.random(in: bytes.indices, using: &chance)] = .random(in: 0...255, using: &chance) }
            return (try? heard(bytes, inPiecesOf: .random(in: 1...40, using: &chance))) == nil
        }
        #expect((500..<5000).contains(refused))
    }
}
