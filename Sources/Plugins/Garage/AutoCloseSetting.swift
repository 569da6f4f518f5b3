import HubCore

/// The `auto_close` time as an entity. The later change wins, here or in the file.
final class AutoCloseSetting {
    private struct Override: Codable, Equatable {
        let seconds: Double
        /// What the file said when the override was set. Once it says something else, the file is the later change.
        let fileSeconds: Double
    }

    private let rules: DoorRules
    private let entity: Entity
    private let override: Stored<Override?>

    private var fileSeconds: Double { rules.autoClose?.seconds ?? 0 }

    private var seconds: Double {
        guard let set = override.value, set.fileSeconds == fileSeconds, rules.objectionToAutomaticClosing == nil else {
            return fileSeconds
        }
        return set.seconds
    }

    var delay: Duration? { seconds > 0 ? .seconds(seconds) : nil }

    init(door: String, rules: DoorRules, hub: Context) {
        self.rules = rules
        entity = hub.declare(.number, "\(door)_auto_close")
        (entity.unit, entity.deviceClass, entity.range) = ("s", "duration", 0...DoorRules.longestDelay.seconds)
        entity.category = "config"
        entity.affectedDoor = EntityID(.cover, door)
        override = hub.stored("auto_close", default: nil)
        hub.onStart { [self] in
            if override.value?.fileSeconds != fileSeconds { override.value = nil }
            entity.state = JSON.number(seconds).text
        }
    }

    var id: EntityID { entity.id }

    func takeCommands(trusting trust: BrokerTrust, changed: @escaping (Duration?) -> Void) {
        if !trust.allowsSettingAutoClose { entity.limitBroker(to: [], otherwise: BrokerTrust.pinRequired) }
        entity.onAction { [unowned self] command in
            let asker = Door.Asker(of: command)
            guard let new = command["value"].number, new == 0 || new >= 1 else {
                return .refused(
                    "malformed", "value must be from 1 to \(Int(DoorRules.longestDelay.seconds)) seconds, or 0 for off."
                )
            }
            if new > 0, let (problem, fix) = rules.objectionToAutomaticClosing {
                return .refused("unsafe", "Not set: \(problem). \(fix).")
            }
            guard new != seconds else { return .ok }
            override.value = Override(seconds: abs(new), fileSeconds: fileSeconds)
            entity.state = JSON.number(seconds).text
            entity.record("setting", "\(entity.id) is now \(delay?.spoken ?? "off"): \(asker.reason).", by: asker.name)
            changed(delay)
            return .ok
        }
    }
}
