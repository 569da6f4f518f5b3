import HubCore
import Sealing
import Testing

@testable import HomeKitPlugin

/// The bytes of the protocol. Tests/Live/apple_home.py tries the whole bridge with a client of others.
struct HomeKitTests {
    private let secret: [UInt8] = [1, 2, 3]
    private let request = Array("PUT /characteristics?ev=1 HTTP/1.1\r\ncontent-length: 2\r\n\r\n{}".utf8)

    private func frame(_ bytes: [UInt8], number: UInt8) -> [UInt8] {
        let key = SessionKey(from: secret, salt: "Control-Salt", info: "Control-Write-Encryption-Key")
        let header = [UInt8(bytes.count), 0]
        return header + key.seal(bytes, nonce: [number, 0, 0, 0, 0, 0, 0, 0], header: header)
    }

    @Test(arguments: [0, 1, 255, 256, 510, 600])
    func aValueOfAnyLengthComesBack(length: Int) {
        let value = (0..<length).map { UInt8(truncatingIfNeeded: $0) }
        let bytes = TLV([.publicKey: value, .state: [2]]).bytes
        #expect(TLV(parsing: bytes)?[.publicKey] == value && TLV(parsing: bytes)?[.state] == [2])
        #expect(TLV(parsing: bytes.dropLast()) == nil)
    }

    @Test func aRequestMayComeAByteAtATime() throws {
        var (wire, bodies) = (Wire(), [[UInt8]]())
        wire.encrypt(with: secret)
        for byte in frame(Array(request[..<9]), number: 0) + frame(Array(request[9...]), number: 1) {
            try wire.receive([byte])
            if let found = try wire.nextRequest() { bodies.append(found.body) }
        }
        #expect(bodies == [Array("{}".utf8)])
    }

    @Test func aFrameCannotBeReplayed() throws {
        var wire = Wire()
        wire.encrypt(with: secret)
        try wire.receive(frame(request, number: 0))
        #expect(try wire.nextRequest()?.query == ["ev": "1"])
        try wire.receive(frame(request, number: 0))
        #expect(throws: Failure.self) { try wire.nextRequest() }
    }

    @Test func aPlainRequestBehindPairVerifyIsNotTheControllers() throws {
        var wire = Wire()
        try wire.receive(request + request)
        #expect(try wire.nextRequest() != nil)
        wire.encrypt(with: secret)
        #expect(throws: Failure.self) { try wire.nextRequest() }
    }

    @Test func easyCodesAreRefusedAndTheLinkHoldsTheCode() throws {
        #expect(["11111111", "12345678", "0314515", "0314515x"].compactMap(SetupCode.init).isEmpty)
        let link = try #require(SetupCode("03145154")).link(setupID: "7OSX")
        let payload = try #require(Int(link.dropFirst("X-HM://".count).dropLast(4), radix: 36))
        #expect([payload & 0x7FF_FFFF, payload >> 27 & 0xF, payload >> 31, link.count] == [3_145_154, 2, 2, 20])
    }
}
