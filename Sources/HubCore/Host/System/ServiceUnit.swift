import CLinux
import FoundationEssentials
import Glibc

/// What the package's systemd unit gives the hub: one configuration, one user, and one folder to write in.
enum ServiceUnit {
    private static let user = "hubd"
    /// The folders that `ProtectHome` and `PrivateTmp` hide from the service.
    private static let hiddenFolders = ["/home/", "/root/", "/run/user/", "/tmp/", "/var/tmp/"]

    /// Whether the path names the service's configuration, also if it is a relative one.
    static func uses(configuration path: String) -> Bool {
        URL(filePath: URL(filePath: path).path).standardized.path == Invocation.usualConfig
    }

    /// The advice for a file of the configuration that this process may not read.
    static func advice(onForbidden path: String) -> String {
        getpwnam(user)?.pointee.pw_uid == geteuid()
            ? "The service runs as the user \(user). Let that user read it, as with `sudo chown \(user) \(path)`"
            : "Run this as a user who may read it"
    }

    /// Whether root is asking about the service's configuration, on a machine that has the service.
    static func isExamined(through path: String) -> Bool {
        geteuid() == 0 && uses(configuration: path) && getpwnam(user) != nil
    }

    /// Does `work` as the service's user if root is asking about the service, since root may read and write anything.
    static func withItsRights<Value>(for path: String, _ work: () throws -> Value) throws -> Value {
        guard isExamined(through: path), let account = getpwnam(user)?.pointee else { return try work() }
        let group = getegid()
        // The saved ids stay root's, which is the way back. The real ids change too, since `access` goes by them.
        defer {
            _ = setresuid(0, 0, 0)
            _ = setresgid(group, group, group)
        }
        guard initgroups(user, account.pw_gid) == 0, setresgid(account.pw_gid, account.pw_gid, group) == 0,
            setresuid(account.pw_uid, account.pw_uid, 0) == 0
        else { throw Failure("Cannot take the rights of the user \(user): \(OS.lastError).") }
        return try work()
    }

    /// Throws if the unit keeps the service from a file or from its data, unless the owner has changed the unit.
    static func checkReach(of files: [String], dataFolder: String) throws(UsageError) {
        guard ["", ".d"].allSatisfy({ access("/etc/systemd/system/hubd.service\($0)", F_OK) != 0 }) else { return }
        func real(_ path: String) -> String { URL(filePath: path).resolvingSymlinksInPath().path + "/" }
        guard real(dataFolder).hasPrefix(real(Invocation.usualData)) else {
            throw UsageError(
                "The service cannot write in \(dataFolder). Set hub.data to \(Invocation.usualData), and move any data there, for the user \(user)."
            )
        }
        if let file = files.sorted().first(where: { hiddenFolders.contains(where: real($0).hasPrefix) }) {
            throw UsageError("The service cannot see \(file.printable). Move it to /etc/hubd.")
        }
    }
}
