import HubCore
import Services

/// Sensors that are worked out from the course of another, as Home Assistant has them.
public var meterPlugins: [any Plugin.Type] {
    [UtilityMeter.self, Integral.self, Derivative.self, Statistics.self, Threshold.self, HistoryStats.self]
}

/// What all meters have in common: an entity that follows one source.
final class Meter {
    static let help = [
        "unique_id": Help.notUsed
    ].merging(Help.nameAndHidden) { $1 }
    /// The seconds in each `unit_time`.
    static let timeUnits: [String: Double] = ["s": 1, "min": 60, "h": 3600, "d": 86400]
    static let prefixes: [String: Double] = ["n": 1e-9, "μ": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12]

    let entity: Entity
    let sourceID: EntityID
    private let hub: Context
    private lazy var saveTimer = hub.timer()
    /// Storing this count takes all that has been changed lazily to the disk.
    private lazy var saves = hub.stored("saves", default: 0)
    private var isSaveDue = false

    init(_ domain: EntityID.Domain, name: String? = nil, following key: String, _ config: Config, hub: Context) {
        self.hub = hub
        entity = hub.declare(domain, name)
        entity.readNameAndHidden(from: config)
        config.passOver("unique_id")
        config.require(key, example: "sensor.dryer")
        let ids = config.entities(key)
        if ids.count > 1 { config.fault(key, "it takes one entity", fix: "Keep one") }
        sourceID = ids.first ?? EntityID(.sensor, "")
        config.declare(entity.id, holding: ids, key: key)
    }

    /// Calls `update` at the start, and for each report of the source.
    func follow(_ update: @escaping (_ source: Entity) -> Void) {
        hub.onceAllDeclared { [self] in
            guard let source = hub.entities.expect(sourceID) else { return }
            // A figure of a code would give the code away.
            func report() { if !source.isSecret { update(source) } }
            entity.derive(with: report).follow([source])
            hub.onStart(report)
        }
    }

    /// Changes a total, which is on the disk by the next quarter of an hour. All meters then share one write.
    func keep<Total>(_ total: Total, in stored: Stored<Total>) {
        guard total != stored.value else { return }
        stored.setLazily(total)
        guard !exchange(&isSaveDue, with: true) else { return }
        saveTimer.start(after: .seconds(900 - Int(hub.now.uptime.seconds) % 900)) { [self] in
            isSaveDue = false
            saves.setSoon(saves.value + 1)
        }
    }

    func describe(unit: String?, deviceClass: String?) {
        guard entity.unit != unit || entity.deviceClass != deviceClass else { return }
        (entity.unit, entity.deviceClass) = (unit, deviceClass)
        entity.showAgain()
    }
}

extension String? {
    /// The size of this unit in `other`, or 1 if the two are not of one quantity.
    func size(in other: String?) -> Double {
        UnitConversion(from: self ?? "", to: other ?? "").map { $0(1) - $0(0) } ?? 1
    }

    func isUnit(like other: String) -> Bool { UnitConversion(from: self ?? "", to: other) != nil }
}
