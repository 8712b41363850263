// Command shortener serves short links, and keeps each as a file in a folder.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
)

type link struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

var (
	address = flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	folder  = flag.String("data", ".", "the folder that holds the links")
	isName  = regexp.MustCompile(`^[a-z0-9-]{1,40}$`).MatchString
)

func main() {
	flag.Parse()
	http.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("POST /links", create)
	http.HandleFunc("GET /go/{name}", follow)
	log.Fatal(http.ListenAndServe(*address, nil))
}

func create(w http.ResponseWriter, r *http.Request) {
	var added link
	if json.NewDecoder(r.Body).Decode(&added) != nil || !isName(added.Name) || added.URL == "" {
		refuse(w, http.StatusBadRequest, "a link needs a name and a url")
		return
	}
	file, err := os.OpenFile(filepath.Join(*folder, added.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = file.WriteString(added.URL)
		err = errors.Join(err, file.Close())
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		refuse(w, http.StatusConflict, "that name is taken")
	case err != nil:
		log.Print(err)
		refuse(w, http.StatusInternalServerError, "the link was not saved")
	default:
		reply(w, http.StatusCreated, added)
	}
}

func follow(w http.ResponseWriter, r *http.Request) {
	if name := r.PathValue("name"); isName(name) {
		if url, err := os.ReadFile(filepath.Join(*folder, name)); err == nil {
			http.Redirect(w, r, string(url), http.StatusFound)
			return
		}
	}
	refuse(w, http.StatusNotFound, "no such link")
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"error": message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Print(err)
	}
}
