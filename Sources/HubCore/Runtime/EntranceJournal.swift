/// Journals each unlocking, disarming and opening of an entrance, and each refusal of one, with who asked and by what way.
final class EntranceJournal {
    /// An opening this soon after a command, or after the device's own report of an unlocking, counts as its effect.
    private static let effectTime = Duration.seconds(30)
    /// A lock may say who opened it in a message that follows its new state.
    private static let waitForAccount = Duration.seconds(2)
    /// The most refusals of one kind by one asker that are journalled in a minute. A client that floods the hub must
    /// not push other entries out of the journal.
    private static let refusalsPerMinute = 10

    private unowned let runtime: Hub
    /// Whether each entrance was open when its state was last known.
    private let wasOpen: StoredTable<Bool>
    private var explainedUntil: [EntityID: Duration] = [:]
    private var commandedUntil: [EntityID: Duration] = [:]
    private var unexplained: [EntityID: HubTimer] = [:]
    private var refusals: [[String]: Int] = [:]
    private var minuteEnds = Duration.zero

    init(_ runtime: Hub) {
        self.runtime = runtime
        wasOpen = StoredTable(prefix: "hub.entrances.", store: runtime.store)
    }

    /// Runs the handler of a command that can let someone in.
    func recording(_ action: Action, on entity: Entity, for command: Command, obey: () -> Reply) -> Reply {
        let origin = command.origin
        guard action.letsIn, entity.isEntrance, !entity.journalsItself else { return obey() }
        // The opening is marked as explained first, since the handler may assume the new state at once.
        let before = explainedUntil.updateValue(runtime.now.uptime + Self.effectTime, forKey: entity.id)
        let reply = obey()
        guard reply.error == nil else {
            explainedUntil[entity.id] = before
            noteRefusal(reply, of: action.name, on: entity, from: origin)
            return reply
        }
        commandedUntil[entity.id] = explainedUntil[entity.id] ?? runtime.now.uptime + Self.effectTime
        var details: [String: JSON] = ["action": .string(action.name), "via": .string(origin.via)]
        if command.isFromGuest { details["guest"] = true }
        entity.record(
            "entrance", "\(entity.label) was told to \(Self.words(for: action.name)): \(origin.reason).",
            by: origin.actor, details: details)
        return reply
    }

    func noteRefusal(_ refusal: Reply, of action: String?, on entity: Entity, from origin: Origin) {
        if runtime.now.uptime >= minuteEnds {
            refusals = [:]
            minuteEnds = runtime.now.uptime + .seconds(60)
        }
        let kind = [entity.id.description, origin.actor, refusal.error ?? ""]
        refusals[kind, default: 0] += 1
        guard refusals[kind, default: 0] <= Self.refusalsPerMinute else {
            return runtime.log.complain(
                "\(origin.actor) keeps being refused \(entity.id). The journal leaves some out.")
        }
        let asker = origin == .broker ? "A client of the broker" : origin.actor
        let wish = action.map(Self.words) ?? "command"
        entity.record(
            "refusal", "\(asker) could not \(wish) \(entity.label). \(refusal.message ?? "")".trimmed,
            by: origin.actor, details: ["via": .string(origin.via), "error": JSON(refusal.error)])
    }

    func noteState(of entity: Entity) {
        guard entity.snapshot.isKnown, !entity.journalsItself else { return }
        let isOpen = entity.domain.openStates.contains(entity.state)
        let hasOpened = isOpen && wasOpen.rows[entity.id.description] == false
        if !isOpen, wasOpen.rows[entity.id.description] == true { explainedUntil[entity.id] = nil }
        wasOpen.setSoon(isOpen, as: entity.id.description)
        guard hasOpened, explainedUntil.removeValue(forKey: entity.id) ?? .zero <= runtime.now.uptime else { return }
        let state = entity.state
        let deed = runtime.bus.cause.isOldNews ? "was found \(state)" : "is \(state), and the hub did not ask for that"
        let timer = HubTimer(runtime.scheduler)
        unexplained[entity.id] = timer
        timer.start(after: Self.waitForAccount) { [self] in
            if unexplained[entity.id] === timer { unexplained[entity.id] = nil }
            entity.record("entrance", "\(entity.label) \(deed).", details: ["action": .string(state), "via": "device"])
        }
    }

    func noteAccount(of entity: Entity, by user: String?, via way: String, isRemote: Bool) {
        if isRemote, commandedUntil.removeValue(forKey: entity.id) ?? .zero > runtime.now.uptime { return }
        if let timer = unexplained.removeValue(forKey: entity.id) {
            timer.cancel()
        } else if wasOpen.rows[entity.id.description] != true {
            explainedUntil[entity.id] = runtime.now.uptime + Self.effectTime
        }
        entity.record(
            "entrance", "\(entity.label) says that it was unlocked\(user.map { " by \($0)" } ?? "") (\(way)).",
            by: user,
            details: ["action": "unlocked", "via": .string("device:\(way)")])
    }

    /// Returns an action's verb for the journal: `disarm` for `alarm_disarm`, and `move` for `set_cover_position`.
    private static func words(for action: String) -> String {
        action.hasPrefix("set_")
            ? "move" : action.split(separator: "_").filter { $0 != "alarm" && $0 != "cover" }.joined(separator: " ")
    }
}

extension Entity {
    /// Journals an unlocking that the device itself tells of, such as one by `user 3` at its `keypad`.
    ///
    /// With `isRemote` it may be the echo of a command, which is in the journal already.
    public func noteUnlocking(by user: String?, via way: String, isRemote: Bool) {
        runtime.entrances.noteAccount(of: self, by: user, via: way, isRemote: isRemote)
    }

    /// Journals that the device itself has turned someone away. `reason` is a sentence.
    public func noteRefusal(of user: String?, via way: String, _ reason: String) {
        runtime.entrances.noteRefusal(
            .refused("not_allowed", reason), of: "unlock", on: self,
            from: .local(by: user ?? "someone", via: "device:\(way)"))
    }
}
