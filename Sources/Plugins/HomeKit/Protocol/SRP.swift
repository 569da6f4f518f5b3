import CCrypto
import CSodium
import HubCore
import Sealing

/// The server's side of SRP-6a with SHA-512 and the 3072-bit group of RFC 5054. It is slow, so use it off the loop.
///
/// By it a controller proves that it knows the setup code, and an eavesdropper learns nothing of the code.
struct SRP: Sendable {
    private static let user = Array("Pair-Setup".utf8)

    let salt: [UInt8]
    let publicKey: [UInt8]
    private let verifier: [UInt8]
    private let secret: [UInt8]

    init(code: String) {
        let group = Group()
        // Controllers differ on whether leading zeros are hashed, so our own values have none.
        salt = [.random(in: 1...255)] + OS.randomBytes(15)
        verifier = group.power(Group.generator, sha512(salt + sha512(Self.user + ":\(code)".utf8)))
        let masked = group.product(sha512(group.prime + Group.padded(Group.generator)), verifier)
        var (secret, publicKey): ([UInt8], [UInt8])
        repeat {
            secret = OS.randomBytes(32)
            publicKey = group.sum(masked, group.power(Group.generator, secret))
        } while publicKey[0] == 0
        self.secret = secret
        self.publicKey = publicKey
    }

    /// The shared key and our own proof, or nil if the controller has the wrong code.
    func check(_ proof: [UInt8], publicKey given: [UInt8]) -> (key: [UInt8], proof: [UInt8])? {
        let group = Group()
        let theirs = Group.padded(given)
        // With a multiple of the prime the key would be known without the code.
        guard given.count <= Group.length, proof.count == 64, group.sum(theirs, [0]).contains(where: { $0 != 0 })
        else { return nil }
        let premaster = group.power(group.product(theirs, group.power(verifier, sha512(theirs + publicKey))), secret)
        let start = zip(sha512(group.prime), sha512(Group.generator)).map(^) + sha512(Self.user) + salt
        // Apple's ADK hashes the premaster secret and the controller's key without leading zeros, and aiohomekit hashes
        // them with the zeros.
        for written: ([UInt8]) -> [UInt8] in [{ Array($0.drop { $0 == 0 }) }, { $0 }] {
            let key = sha512(written(premaster))
            if sodium_memcmp(sha512(start + written(theirs) + publicKey + key), proof, proof.count) == 0 {
                return (key, sha512(theirs + proof + key))
            }
        }
        return nil
    }
}

/// libcrypto's arithmetic modulo the group's prime, on big-endian bytes.
private final class Group {
    static let generator: [UInt8] = [5]
    static let length = 384

    private let modulus = BN_get_rfc3526_prime_3072(nil)
    private let context = BN_CTX_new()

    deinit {
        BN_free(modulus)
        BN_CTX_free(context)
    }

    var prime: [UInt8] { Self.bytes(of: modulus) }

    static func padded(_ number: [UInt8]) -> [UInt8] { repeatElement(0, count: max(0, length - number.count)) + number }

    func sum(_ a: [UInt8], _ b: [UInt8]) -> [UInt8] { apply(BN_mod_add, a, b) }
    func product(_ a: [UInt8], _ b: [UInt8]) -> [UInt8] { apply(BN_mod_mul, a, b) }
    func power(_ a: [UInt8], _ b: [UInt8]) -> [UInt8] {
        apply({ BN_mod_exp_mont_consttime($0, $1, $2, $3, $4, nil) }, a, b)
    }

    private func apply(
        _ operation: (OpaquePointer?, OpaquePointer?, OpaquePointer?, OpaquePointer?, OpaquePointer?) -> Int32,
        _ a: [UInt8], _ b: [UInt8]
    ) -> [UInt8] {
        let numbers = [BN_new(), BN_bin2bn(a, Int32(a.count), nil), BN_bin2bn(b, Int32(b.count), nil)]
        defer { numbers.forEach(BN_clear_free) }
        precondition(operation(numbers[0], numbers[1], numbers[2], modulus, context) == 1)
        return Self.bytes(of: numbers[0])
    }

    private static func bytes(of number: OpaquePointer?) -> [UInt8] {
        var bytes = [UInt8](repeating: 0, count: length)
        BN_bn2binpad(number, &bytes, Int32(length))
        return bytes
    }
}
