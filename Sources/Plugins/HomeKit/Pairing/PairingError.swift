import HubCore

/// The protocol's reasons for refusing a step of pairing.
enum PairingError: UInt8, Error {
    case unknown = 1
    case authentication
    case tooManyControllers = 4
    case tooManyTries, alreadyPaired, busy

    /// The answer to `message`, which carries the number of the next step.
    static func refusal(_ error: any Error, of message: TLV) -> TLV {
        TLV([.state: [(message[.state]?.first ?? 1) &+ 1], .error: [(error as? PairingError ?? .unknown).rawValue]])
    }
}
