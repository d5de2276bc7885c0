/* Built as bcryptprimitives.dll, this fills two gaps in Wine 8 for the emulated tests. */
#include <windows.h>
#include <ntsecapi.h>

/* Rust's standard library gets its random bytes here. */
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T size) { return RtlGenRandom(bytes, size); }

/* Only a hint that the memory's content is no longer needed. */
static DWORD WINAPI discard_virtual_memory(PVOID address, SIZE_T size) { return ERROR_SUCCESS; }

/* Wine aborts a program that calls DiscardVirtualMemory, as Claude Code does, so that import is pointed here. */
BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, LPVOID reserved) {
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    char *program = (char *)GetModuleHandleW(NULL);
    IMAGE_NT_HEADERS *headers = (void *)(program + ((IMAGE_DOS_HEADER *)program)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *from = (void *)(program + imports); from->Name; from++) {
        ULONGLONG *name = (void *)(program + from->OriginalFirstThunk);
        void **function = (void *)(program + from->FirstThunk);
        for (; *name; name++, function++) {
            if (IMAGE_SNAP_BY_ORDINAL64(*name)) continue;
            if (lstrcmpA((char *)((IMAGE_IMPORT_BY_NAME *)(program + *name))->Name, "DiscardVirtualMemory")) continue;
            DWORD protection;
            VirtualProtect(function, sizeof *function, PAGE_READWRITE, &protection);
            *function = discard_virtual_memory;
            VirtualProtect(function, sizeof *function, protection, &protection);
        }
    }
    return TRUE;
}
