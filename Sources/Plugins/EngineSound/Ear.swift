import Drivers
import HubCore

/// The microphone's thread. Only what it concludes reaches the loop, never sound.
struct Ear: Sendable {
    /// Even a quiet garage is never exactly silent for this many blocks, which are ten seconds.
    private static let mostSilentBlocks = 80

    let device: String
    let sample: Sample
    let leastScore: Double

    @Sendable func listen(on thread: DeviceThread<Listener.News>) throws(Failure) {
        var listener = Listener(sample.starts, leastScore: leastScore, bands: sample.bands)
        let microphone = try Microphone(device)
        var silentBlocks = 0
        while thread.goesOn {
            let block = try microphone.read()
            silentBlocks = block.allSatisfy { $0 == 0 } ? silentBlocks + 1 : 0
            guard silentBlocks < Self.mostSilentBlocks else { throw Microphone.muted(device) }
            listener.hear(block).forEach(thread.post)
        }
    }
}
