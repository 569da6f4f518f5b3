import FoundationEssentials
import Testing

@testable import HubCore

@Suite struct JSONTests {
    private func read(_ text: String) -> JSON? { try? JSON(parsing: Array(text.utf8)) }

    @Test(arguments: [
        "9007199254740993", "-9223372036854775808", "89490200001234567890123", "[1,2.5,null,true,{}]",
        #"{"a":"\u0000\u001f\b\f\n\r\t\"\\/é😀","b":[]}"#,
    ])
    func aValueIsPrintedAsItWasRead(text: String) { #expect(read(text)?.text == text) }

    @Test(arguments: [
        "", "[1,]", "[,1]", "[1 2]", "{,}", #"{"a"}"#, #"{"a":1,}"#, "[1}", "1 1", "+1", ".5", "-", "1e", "inf", "nul",
        #""a"#,
        #""\x""#, #""\u+123""#, #""\ud83d""#, #""\ude00""#, #""\u12"#, "[[]", String(repeating: "[", count: 100_000),
    ])
    func whatIsNoJSONIsRefused(text: String) { #expect(read(text) == nil) }

    @Test func aByteOrderMarkAndAClosingZeroArePassedOver() {
        #expect(read("\u{FEFF} [\"\\ud83d\\ude00\", 1E2]\n\0") == ["😀", 100])
    }

    /// Foundation's encoder is the independent party.
    @Test func randomValuesComeBackAsTheyWereEncoded() {
        var random = SeededGenerator(seed: 7)
        func text() -> String {
            let codes = (0..<4).map { _ in
                UInt32.random(in: 0..<[128, 0x800, 0x110000].randomElement(using: &random)!, using: &random)
            }
            return String(String.UnicodeScalarView(codes.compactMap(Unicode.Scalar.init)))
        }
        func value(depth: Int) -> JSON {
            switch Int.random(in: 0..<(depth < 4 ? 7 : 5), using: &random) {
            case 0: .null
            case 1: .bool(.random(using: &random))
            case 2: JSON(Int.random(in: .min ... .max, using: &random) >> Int.random(in: 0..<64, using: &random))
            case 3: .number(.random(in: -1e6...1e6, using: &random))
            case 4: .string(text())
            case 5: .array((0..<3).map { _ in value(depth: depth + 1) })
            default: .object(Dictionary((0..<3).map { _ in (text(), value(depth: depth + 1)) }) { $1 })
            }
        }
        for original in (0..<500).map({ _ in value(depth: 0) }) {
            #expect(read(JSON.encode(original, pretty: true)) == original && read(original.text) == original)
        }
    }
}
