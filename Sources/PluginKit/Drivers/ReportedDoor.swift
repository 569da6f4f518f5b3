import HubCore
import Signals

/// Turns an opener's words for its door into the contacts and the motion that a ``SensingOpener`` must have.
public final class ReportedDoor {
    public final class Contact: Witness {
        public let proof: Proof
        public var onChange: () -> Void = {}
        public var onWord: () -> Void = {}
        /// What `ask` does.
        public var onQuestion: () -> Void = {}
        public var reading = Reading.offline { didSet { if reading != oldValue { onChange() } } }

        fileprivate init(_ proof: Proof) { self.proof = proof }

        public func ask() { onQuestion() }
    }

    public let closedEnd: Contact
    public let openEnd: Contact
    public let beam: Contact
    public var onMotion: (Motion?) -> Void = { _ in }
    var account: OpenerAccount

    private let hub: Context
    private let timer: HubTimer
    private let memory: Stored<OpenerAccount.Memory>
    private let wasStoppedFalling: Stored<Bool>

    /// `mayReadReeds` is for an opener that may miss the quick second change of a contact.
    public init(_ role: OutputRole, proof: Proof, mayReadReeds: Bool = false, hub: Context) {
        self.hub = hub
        (closedEnd, openEnd, beam) = (Contact(proof), Contact(proof), Contact(proof))
        timer = hub.timer()
        wasStoppedFalling = hub.stored("stopped_falling", default: false)
        memory = hub.stored("account", default: OpenerAccount.Memory())
        account = OpenerAccount(
            travel: role.wiring?.travel ?? .zero, mayReadReeds: mayReadReeds,
            wasStoppedFalling: wasStoppedFalling.value,
            memory: memory.value)
    }

    /// Takes `open`, `opening`, `closed`, `closing`, `stopped` or `between`, and returns what a contact at the floor would
    /// read. Any other word is unclear. The result is nil for a word that only echoes the hub's order.
    public func take(_ word: String) -> Reading? {
        guard account.take(word, at: hub.now.uptime) else { return nil }
        wasStoppedFalling.value = account.wasStoppedFalling
        return account.bottom
    }

    /// Forgets the opener's word, when it has gone out of sight, or has come back and not yet spoken.
    public func forget() { account.forget(at: hub.now.uptime) }

    /// Sets the contacts at both ends and the motion. `said` is what `take` gave, or why there is no such word.
    public func show(_ said: Reading) {
        let now = hub.now.uptime
        memory.value = account.memory
        let bottom = said.isDefinite && account.memory.isInDoubt ? .unclear : said
        closedEnd.reading = bottom
        openEnd.reading = bottom.isDefinite ? account.isAtTop(at: now) ? .closed : .open : bottom
        onMotion(bottom.isDefinite ? account.motion(at: now) : nil)
        timer.start(at: account.nextChange(after: now)) { self.show(said) }
    }
}
