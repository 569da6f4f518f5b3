import FoundationEssentials

/// Joins a hub to the real clock, disk and broker.
package enum LiveHub {
    /// Runs until SIGTERM or SIGINT.
    package static func run(_ setup: Setup, log sink: @escaping (Date, String) -> Void) throws {
        let clock = SystemClock()
        let log = Log(clock: clock, sink: sink)
        let loop = try EventLoop(clock: clock)
        let folder = try DataFolder(setup.settings.dataFolder)
        let surroundings = Surroundings(clock: clock, log: log) { count in
            (0..<count).map { _ in .random(in: .min ... .max) }
        }
        let hub = try setup.makeHub(database: .open(at: folder.database), surroundings: surroundings)
        let mqtt = setup.settings.mqtt
        let broker = mqtt.isPrivate ? try PrivateBroker(mqtt.address, folder: folder, loop: loop, log: log) : nil

        log.write("hubd \(version) started, with its data in \(folder.path).")
        hub.start()
        let link = try BrokerLink(mqtt, hub: hub, loop: loop)
        loop.run(alongside: hub.scheduler)

        hub.stop()
        link.close()
        broker?.stop()
        log.write("Stopped.")
        withExtendedLifetime(folder) {}
    }
}
