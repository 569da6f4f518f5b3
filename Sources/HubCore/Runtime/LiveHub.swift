import CLinux
import FoundationEssentials

/// Joins a hub to the real clock, disk, broker and command line.
package enum LiveHub {
    /// Runs until SIGTERM or SIGINT.
    package static func run(_ setup: Setup, log sink: @escaping (Date, String) -> Void) throws {
        // Left to itself, glibc raises this bound after each large block, and the next ones then stay in the heap.
        mallopt(M_MMAP_THRESHOLD, 128 * 1024)
        // Each further arena would keep the room that a thread's work has once needed.
        mallopt(M_ARENA_MAX, 1)
        let clock = SystemClock()
        let inherited = Handover.take()
        let log = Log(clock: clock, sink: sink)
        let loop = try EventLoop(clock: clock, log: log)
        let data = try DataFolder(setup.settings.dataFolder)
        try data.refuseRoot()
        try Replacement.finish(in: data, for: setup)
        let folder = try data.workFolder()
        let surroundings = Surroundings(
            clock: clock, log: log, randomBytes: OS.randomBytes, loop: loop, isReload: inherited != nil,
            secretKey: KeyFile(path: setup.settings.keyFile).key
        )
        let hub = try setup.makeHub(database: data.openDatabase(workingIn: folder), surroundings: surroundings)
        let notes =
            setup.isTried ? [] : hub.root.notes.filter { !$0.isAboutLooks && !hub.registry.hasSeenSubject(of: $0) }
        notes.summarized.forEach(Console.warn)
        let accounts = try Accounts(hub: hub)
        hub.accounts = accounts
        if setup.settings.privateBroker == nil { inherited?.broker?.stop() }
        let broker = try setup.settings.privateBroker.map {
            try PrivateBroker(
                $0, running: inherited?.broker, accounts: accounts, data: data, folder: folder, hub: hub, loop: loop)
        }
        let bridge = try setup.settings.privateBroker?.bridge.map { try Bridge($0, hub: hub, loop: loop) }
        let control = try ControlServer(hub: hub, folder: folder, loop: loop)

        let reloader = Reloader(setup, hub: hub, loop: loop)

        if let inherited { hub.vitals.started = inherited.started }
        log.write(
            inherited == nil
                ? "hubd \(hubdVersion) started, with its data in \(data.path)." : "Reloaded the configuration.")
        if folder !== data {
            let problem =
                "The data folder \(data.path) is full or read-only, so a restart loses changes. Put that right, and restart the hub"
            hub.vitals.problems["hub.folder"] = problem
            log.write("\(problem).")
        }
        hub.reportLostCommits()
        hub.start()
        // Much of what is stored is first read by the plugins' start.
        if let failure = hub.store.readFailure { throw failure }
        if setup.isStandIn {
            reloader.reportStandIn()
        } else {
            LastConfiguration.keep(setup.document, of: setup.path ?? "")
        }
        hub.root.forgetReading()
        loop.onClockSet { hub.turn {} }
        let link = BrokerLink(broker?.login ?? setup.settings.mqtt.login, hub: hub, loop: loop)
        if let broker { link.onSilence = broker.replace }
        Systemd.keepInformed(from: loop)
        loop.run(alongside: hub.scheduler)

        Systemd.tell(reloader.isDue ? "RELOADING=1" : "STOPPING=1")
        hub.occasion = reloader.isDue ? .reload : .ordinary
        control.close()
        hub.stop()
        link.close()
        bridge?.close()
        hub.store.database.checkpoint()
        if reloader.isDue { try Handover(started: hub.vitals.started, broker: broker?.process).replaceProcess() }
        broker?.stop()
        log.write("Stopped.")
        withExtendedLifetime((data, folder)) {}
    }
}
